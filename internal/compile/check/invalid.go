package check

import (
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/wavegen-dev/wavegen/internal/compile/check/apiserver"
	"github.com/wavegen-dev/wavegen/internal/compile/order/outline"
	"github.com/wavegen-dev/wavegen/internal/data"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/kube"
	"github.com/wavegen-dev/wavegen/internal/memo"
	"github.com/wavegen-dev/wavegen/internal/secret"
)

type builtinKey struct {
	object  *kube.Object
	version kube.Version
}

// builtinObjects validates objects of built-in kinds, and the metadata of all others.
func (c *Checker) builtinObjects(s Subject) finding.List {
	var findings finding.List
	for _, o := range s.Objects {
		key, before := builtinKey{o, s.Version}, len(findings)
		var own verdict
		if outline.Shared(o) {
			own = c.builtins.Get(key, 1, key.validate)
		} else {
			own = key.validate()
		}
		for _, f := range slices.Concat(own.findings, s.laterFields(o, own.later)) {
			findings = append(findings, about(o.ID(s.Service.Namespace), f))
		}
		if len(findings) > before {
			explainMisledChart(&findings[before], o, s.Bundle.Answers)
		}
	}
	return findings
}

// verdict is what holds of an object however it is applied.
type verdict struct {
	findings finding.List
	later    []apiserver.Problem // fields that the cluster's version lacks
}

func (k builtinKey) validate() verdict {
	o := k.object
	api, builtin := kube.Builtin(o.APIVersion, o.Kind)
	switch {
	case !builtin:
		return verdict{findings: invalid(o.String(), o.Tree, o.Pos, apiserver.Metadata(o))}
	case api.Removed != 0 && k.version.Minor >= api.Removed:
		return verdict{findings: finding.List{removed(o, api, k.version)}}
	}
	var later, rest []apiserver.Problem
	for _, p := range apiserver.Builtin(o, api, k.version) {
		if p.Later {
			later = append(later, p)
		} else {
			rest = append(rest, p)
		}
	}
	return verdict{append(invalid(o.String(), o.Tree, o.Pos, rest), deprecated(o, api, k.version)...), later}
}

// laterFields reports fields that the cluster's version lacks. Server-side apply refuses one. Otherwise the
// server drops it, which leaves the Application out of sync for good wherever Argo CD compares the field.
func (s Subject) laterFields(o *kube.Object, later []apiserver.Problem) finding.List {
	findings := invalid(o.String(), o.Tree, o.Pos, later)
	for i, p := range later {
		switch f := &findings[i]; {
		case s.Child.AppliesOnServer(o):
			f.Hint = "server-side apply refuses it: " + f.Hint
		case p.Blank || o.IsHook() || o.Phase() == kube.Never || s.mayIgnore(o):
			f.Severity, f.Hint = finding.Warning, "the server drops it: "+f.Hint
		default:
			f.Hint = "the server drops it, so the Application would never be Synced: " + f.Hint
		}
	}
	return findings
}

// mayIgnore reports whether the Application ignores some difference in an object's kind.
func (s Subject) mayIgnore(o *kube.Object) bool {
	return slices.ContainsFunc(s.Child.Extra.Get("ignoreDifferences").Elements(), func(rule *data.Node) bool {
		matched, _ := path.Match(rule.Get("kind").Str(), o.Kind) // a bad pattern matches nothing in Argo CD either
		return matched
	})
}

type customKey struct {
	schema    *apiserver.Schema
	object    string
	ownStatus bool
}

// Pairing identifies a custom resource together with the schema that it is held to. It holds the content of neither.
type Pairing string

// Customs is how a cluster's custom resources fared against their CRDs.
type Customs struct {
	Passed []Pairing
	// Unseen came without their content, so they were not validated. Whoever supplied them must know that they pass.
	Unseen []Unseen
}

// Unseen is a custom resource of a service, known only by its digest.
type Unseen struct {
	Service string
	Pairing Pairing
}

// Trust spares the validation of a pairing that has passed in an earlier run.
func (c *Checker) Trust(p Pairing) { c.passed.Store(p, true) }

// customObject validates a custom resource against its CRD, whichever service brings that.
func (c *Checker) customObject(w Whole, s *outline.Service, o *outline.Object) finding.List {
	if o.Trait().Custom == "" {
		return nil
	}
	d := w.Definition(o.ID.Group, o.ID.Kind)
	if d == nil {
		w.Skip(finding.Unchecked{Kind: finding.UncheckedObject, What: o.ID.String(), Why: "no inspected service brings its CRD", Pos: o.Pos, Service: s.Name})
		return nil
	}
	for _, version := range d.Versions {
		if version.Digest == "" || !strings.HasSuffix(o.APIVersion, "/"+version.Name) {
			continue
		}
		custom, source := o.Traits.Content()
		pairing := Pairing(o.Traits.Custom + version.Digest + strconv.FormatBool(version.OwnStatus))
		if custom == "" {
			w.Customs.Unseen = append(w.Customs.Unseen, Unseen{s.Name, pairing})
			return nil
		}
		if _, known := c.passed.Load(pairing); known {
			w.Customs.Passed = append(w.Customs.Passed, pairing)
			return nil
		}
		schema, err := memo.Try(&c.schemas, version.Digest, 0, func() (*apiserver.Schema, error) { return apiserver.NewSchema(version.Schema()) })
		if err != nil {
			return finding.List{finding.Warnf(finding.InvalidObject, o.Pos, "%s is not checked, as the schema of its CRD does not compile: %s", name(o), err)}
		}
		problems := c.customs.Get(customKey{schema, custom, version.OwnStatus}, len(custom), func() []apiserver.Problem {
			return withoutSecrets(schema.Validate(custom, version.OwnStatus), custom)
		})
		if len(problems) == 0 {
			w.Customs.Passed = append(w.Customs.Passed, pairing)
		}
		return invalid(name(o), source, o.Pos, problems)
	}
	return nil
}

// withoutSecrets is needed as the server's messages quote the value that it refuses.
func withoutSecrets(problems []apiserver.Problem, object string) []apiserver.Problem {
	if len(problems) == 0 {
		return nil
	}
	var fields any
	_ = json.Unmarshal([]byte(object), &fields) // the outline has encoded it
	var known secret.Known
	known.AddFrom(fields)
	for i, p := range problems {
		problems[i].Message = known.Hide(p.Message)
	}
	return problems
}

func invalid(object string, source *data.Node, at finding.Pos, problems []apiserver.Problem) finding.List {
	var findings finding.List
	for _, p := range problems {
		f := finding.Errorf(finding.InvalidObject, source.At(p.Path...).Or(at), "%s: %s", object, p.Message).WithHint(p.Hint)
		findings = append(findings, f.Because(f.Pos.String()+p.Message)) // one template may make many objects
	}
	return findings
}
