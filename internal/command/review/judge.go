package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/wavegen-dev/wavegen/internal/command/review/diff"
	"github.com/wavegen-dev/wavegen/internal/command/review/guard"
	"github.com/wavegen-dev/wavegen/internal/compile"
	"github.com/wavegen-dev/wavegen/internal/compile/config"
	"github.com/wavegen-dev/wavegen/internal/finding"
)

// removedCluster takes the reason from any cluster that remains, as the removed one has no file left.
func (v *review) removedCluster(name string) {
	v.Report.AddWhole(name, diff.Removed)
	added := slices.DeleteFunc(slices.Clone(v.head.Clusters), func(name string) bool { return slices.Contains(v.base.Clusters, name) })
	h := guard.RemovedCluster(name, added)
	for _, other := range v.head.Clusters {
		if c, _ := v.head.Cluster(other); c != nil {
			if permit, ok := h.Permit(c); ok {
				v.Accepted = append(v.Accepted, Accepted{Cluster: name, Change: h.What, Reason: permit.Reason})
				return
			}
		}
	}
	f := h.Finding()
	f.Cluster = name
	v.Findings = append(v.Findings, f)
}

func (v *review) changedCluster(before *compile.Result, current *diff.Cluster) {
	failures := failuresOn(before, current.Config.Name)
	if failure, whole := failures[""]; whole {
		v.judge(v.unknown(failure, current.Config), nil, current)
		return
	}
	old := diff.NewCluster(before.Cluster(current.Config.Name))
	failed := func(a *diff.App) bool { _, ok := failures[a.Name()]; return ok }
	pairs := diff.Pairs(slices.DeleteFunc(slices.Clone(old.Apps), failed), slices.DeleteFunc(slices.Clone(current.Apps), failed))
	hazards := guard.Hazards(old, current, pairs)
	for _, service := range v.base.Deployable() {
		if failure, ok := failures[service]; ok {
			hazards = append(hazards, v.unknown(failure, current.Config))
		}
	}
	destructive := map[diff.Target]bool{}
	for _, h := range hazards {
		if destructive[h.Target] = true; v.options.wants(h.Service) {
			v.judge(h, old, current)
		}
	}
	for _, stale := range guard.StaleRoles(pairs) {
		if v.options.wants(stale.Service) && allowance(current, stale.Target, finding.StaleRole) == "" {
			v.report(stale.Finding, current.Config.Name, stale.Service)
		}
	}
	pairs = v.options.wanted(pairs)
	for _, p := range pairs {
		if p.Old != nil && p.New != nil && p.Blind() && allowance(current, diff.Target{Service: p.Service()}, finding.NotInspected) == "" {
			f := finding.Warnf(finding.NotInspected, p.New.Definition.Tree.At("helm"), "the chart or its values change, and the guard cannot see what that does to its objects").
				WithHint("run `wavegen vendor`, and merge that before the change")
			if p.ChangesUnseen() && !p.Uninspected() {
				f.Pos = cmp.Or(p.New.Definition.Tree.Get("remote"), p.New.Definition.Tree.Get("kustomize")).Pos
				f.Message = "a source that Argo CD builds itself changes, and the guard cannot see what that does to its objects"
			} else if !p.Uninspected() {
				f.Pos, f.Hint = p.New.Definition.Tree.At("application"), "compare them with `argocd app diff`"
				f.Message = "a source that is not inspected changes, and the guard cannot see what that does to its objects"
			}
			v.report(f, current.Config.Name, p.Service())
		}
	}
	v.Report.Add(old, current, pairs, destructive)
}

// report adds a finding of the guard. A person sees it once for all clusters, although each may have
// a line of its own, and its own name in that of the Application.
func (v *review) report(f finding.Finding, cluster, service string) {
	f.Cluster, f.Service = cluster, service
	anywhere := strings.NewReplacer(`"`+cluster+"-", `"`, config.ClustersDir+"/"+cluster+"/", "")
	v.Findings = append(v.Findings, f.Because(service+"\n"+anywhere.Replace(f.Message)))
}

// failuresOn returns why the base gives no objects, by service; under "" if that holds for all. Other
// errors do not count: a later release may refuse what an earlier one rendered.
func failuresOn(base *compile.Result, cluster string) map[string]finding.Finding {
	failures := map[string]finding.Finding{}
	for _, f := range slices.Backward(errorsIn(base.Findings).Sorted()) {
		switch {
		case base.Cluster(cluster) == nil && (f.Cluster == cluster || failures[""].Cluster != cluster):
			f.Service = ""
		case !base.Bears(f, cluster), f.Code.Allowable() && !f.Firm, f.Code == finding.UnknownDependency, f.Code == finding.DependencyCycle:
			continue
		}
		failures[f.Service] = f
	}
	return failures
}

// unknown is the hazard of a base that does not render. Its key names the commit, and so expires.
func (v *review) unknown(failure finding.Finding, c *config.Cluster) guard.Hazard {
	what := "the cluster"
	if failure.Service != "" {
		what = fmt.Sprintf("the service %q", failure.Service)
	}
	headline, _, _ := strings.Cut(failure.Message, "\n")
	return guard.Hazard{
		Target:  diff.Target{Service: failure.Service},
		Pos:     c.Tree.Pos,
		What:    fmt.Sprintf("%s does not render at the base %s, so its changes are unknown", what, v.commit),
		Effect:  fmt.Sprintf("there, %s: %s [%s]", failure.Pos, headline, failure.Code),
		Instead: "give --base the last commit that renders, or review the change to generated/ yourself",
		Keys:    []string{"base/" + v.commit.Short(), "base/" + v.commit.Hash},
	}
}

// judge reports a hazard, unless the cluster or the service lets it through. old may be nil.
func (v *review) judge(h guard.Hazard, old, current *diff.Cluster) {
	cluster := current.Config.Name
	permit, permitted := h.Permit(current.Config)
	reason := cmp.Or(permit.Reason, allowance(current, h.Target, finding.DestructiveChange))
	if reason == "" {
		v.report(h.Finding(), cluster, h.Service)
		return
	}
	v.Accepted = append(v.Accepted, Accepted{cluster, h.Service, h.What, reason})
	// An entry for a whole service that lives on would otherwise cover it for ever, unseen.
	if permitted && old != nil && old.Config.Removed[permit.Key] == permit.Reason && appOf(current, permit.Key) != nil {
		f := finding.Warnf(finding.DestructiveChange, permit.Pos, "an entry that is older than this change lets it through: %s", h.What).
			WithHint("reword the reason if the change is meant, or else delete the entry")
		v.report(f, cluster, h.Service)
	}
}

// allowance is the reason for which the service or its cluster allows a code for the target, or "".
func allowance(c *diff.Cluster, target diff.Target, code finding.Code) string {
	var f finding.Finding
	if id := target.Object; id.Kind != "" {
		f = f.AboutObject(id.Kind, id.Namespace, id.Name)
	}
	if app := appOf(c, target.Service); app != nil && app.Definition.Allow[string(code)].Covers(f.Subject) {
		return app.Definition.Allow[string(code)].Reason
	}
	if c.Config.Allow[string(code)].Covers(f.Subject) {
		return c.Config.Allow[string(code)].Reason
	}
	return ""
}

func appOf(c *diff.Cluster, service string) *diff.App {
	if i := slices.IndexFunc(c.Apps, func(a *diff.App) bool { return a.Name() == service }); i >= 0 {
		return c.Apps[i]
	}
	return nil
}
