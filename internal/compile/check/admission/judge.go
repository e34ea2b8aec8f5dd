package admission

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/wavegen-dev/wavegen/internal/compile/check/apiserver"
	"github.com/wavegen-dev/wavegen/internal/compile/config"
	"github.com/wavegen-dev/wavegen/internal/compile/manifest"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/kube"
	"github.com/wavegen-dev/wavegen/internal/memo"
)

// hearing is the judging of one service.
type hearing struct {
	*Rules
	service   *config.Service
	bundle    *manifest.Bundle
	ranAway   map[int]bool // validators that are not run again
	findings  finding.List
	unchecked []finding.Unchecked
}

// Judge holds each object of a service to the rules, with the pods and claims that its controller would make.
func (rs *Rules) Judge(s *config.Service, bundle *manifest.Bundle) (finding.List, []finding.Unchecked) {
	h := &hearing{Rules: rs, service: s, bundle: bundle, ranAway: map[int]bool{}}
	for _, o := range bundle.Objects() {
		id := o.ID(s.Namespace)
		r := rs.requestOf(o, id)
		if r == nil {
			continue // it is an invalid object
		}
		said := map[[2]string]bool{} // a template's pod repeats what a rule says of the template
		report := func(r *request, breaches []Breach) {
			for _, b := range breaches {
				if key := [2]string{b.Rule, b.check}; !said[key] {
					said[key] = true
					h.report(o, r, b)
				}
			}
		}
		report(r, h.admit(r))
		for _, made := range r.made() {
			made.doubt = r.doubt
			report(made, h.admit(made))
		}
		report(r, rs.overdrawn[id])
	}
	h.judgeNamespace()
	if len(h.findings) == 0 {
		return nil, h.unchecked
	}
	return h.findings.Without(bundle.Secrets()).Without(&rs.secrets), h.unchecked
}

func (rs *Rules) requestOf(o *kube.Object, id kube.ID) *request {
	// Argo CD marks what it applies, so a policy always finds annotations.
	r := newRequest(rs.headOf(o.APIVersion, id, nil), o.Annotated("argocd.argoproj.io/tracking-id", id.String()).Fields)
	if _, builtin := kube.Builtin(o.APIVersion, o.Kind); builtin || r == nil {
		return r
	}
	r.doubt = "its CRD is out of sight, and may give it defaults"
	if d := rs.definitions[kube.ID{Group: id.Group, Kind: id.Kind}]; d != nil {
		for _, v := range d.Versions {
			if v.Name != r.Version {
				continue
			}
			if schema, err := memo.Try(&rs.engine.schemas, v.Digest, 0, func() (*apiserver.Schema, error) { return apiserver.NewSchema(v.Schema()) }); err == nil {
				r.fields, r.doubt = schema.Defaulted(r.fields), ""
			}
		}
	}
	return r
}

// admit follows the server: all that changes a request comes before all that judges it.
func (h *hearing) admit(r *request) []Breach {
	var breaches []Breach
	for again := range 2 {
		if r.is("Pod") {
			breaches = append(breaches, r.namespace.giveDefaults(r)...)
			r.addFromPlugins()
		}
		if !h.mutate(r, again == 1) {
			break
		}
		if len(breaches) > 0 && !r.requestsOverLimit() {
			breaches = nil // a mutation has mended them
		}
	}
	breaches = append(breaches, r.namespace.breaches(r)...)
	for i, v := range h.validators {
		if v.sees(r.head) == no {
			continue
		}
		if h.ranAway[i] {
			breaches = append(breaches, Breach{Rule: "a policy", Undecided: true, Message: "it has run past the API server's limit on cost"})
			continue
		}
		found := inAllVariants(v, r)
		h.ranAway[i] = slices.ContainsFunc(found, func(b Breach) bool { return b.runaway })
		breaches = append(breaches, found...)
	}
	return breaches
}

// inAllVariants is certain only of breaches that every variant of the request has.
func inAllVariants(v validator, r *request) []Breach {
	variants := r.variants()
	breaches := v.breaches(variants[0])
	if len(variants) == 1 || slices.ContainsFunc(breaches, func(b Breach) bool { return b.runaway }) {
		return breaches
	}
	others := v.breaches(variants[1])
	if (len(others) == 0) != (len(breaches) == 0) {
		b := slices.Concat(breaches, others)[0]
		b.Undecided, b.Message = true, "it depends on whether the pod's ServiceAccount mounts its token"
		return []Breach{b}
	}
	return breaches
}

func (r *request) pod() *corev1.Pod {
	if !r.is("Pod") {
		return nil
	}
	pod, _ := typed[corev1.Pod](r.fields)
	return &pod
}

func (r *request) requestsOverLimit() bool {
	over := false
	eachContainer(r.pod(), func(c *corev1.Container, _ []string) {
		for name, limit := range c.Resources.Limits {
			over = over || limit.Cmp(c.Resources.Requests[name]) < 0
		}
	})
	return over
}

func (h *hearing) report(o *kube.Object, r *request, b Breach) {
	who, path := o.String(), under(r.origin, b.Path...)
	if slices.Equal(b.reads, readsResources) {
		b.Doubt = cmp.Or(b.Doubt, r.resourceDoubt)
	}
	for seen := r; seen != nil && !b.Undecided; seen = seen.maker {
		switch m := h.mutatorOf(seen.head, b); {
		case m == nil:
		case m.text != "" && (b.reads != nil || len(b.Path) == 0 || mentions(m.text, b.Path[len(b.Path)-1:])):
			b.Undecided, b.Message = true, m.name+" changes it first, in the fields that the rule reads"
		default:
			b.Doubt = cmp.Or(b.Doubt, m.name+" may change it first")
		}
	}
	if b.Undecided {
		why := "for " + b.Rule + ", " + b.Message
		h.unchecked = append(h.unchecked, finding.Unchecked{Kind: finding.UncheckedObject, What: who, Why: why, Pos: o.Pos})
		return
	}
	if b.Doubt = cmp.Or(b.Doubt, r.doubt); b.Doubt == "" && len(h.uninspected) > 0 {
		b.Doubt = "a chart that is not inspected (" + finding.Some(h.uninspected, 3) + ") may bring something that changes it first"
	}
	if r.maker != nil {
		who = "the " + map[bool]string{true: "pods", false: "claims"}[r.is("Pod")] + " of " + who
	}
	pos, field := h.locate(o, path)
	hint := fmt.Sprintf("%s; the rule is at %s", b.Fix, b.RulePos)
	if field != "" {
		hint = fmt.Sprintf("in %s: %s", field, hint)
	}
	f := finding.Errorf(finding.AdmissionDenied, pos, "%s refuses %s: %s", b.Rule, who, b.Message)
	if b.Doubt != "" {
		f = finding.Warnf(finding.AdmissionDenied, pos, "%s may refuse %s: %s", b.Rule, who, b.Message)
		hint += "; this is not certain, as " + b.Doubt
	}
	h.findings = append(h.findings, f.WithHint(hint).AboutObject(o.Kind, r.namespaceName(), o.Name).Because(b.Rule+b.check+b.Message))
}
