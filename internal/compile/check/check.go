// Package check finds what a cluster would refuse, or accept and then hang on. Each file is one rule.
package check

import (
	"fmt"
	"slices"
	"sync"

	"github.com/wavegen-dev/wavegen/internal/compile/argocd"
	"github.com/wavegen-dev/wavegen/internal/compile/check/apiserver"
	"github.com/wavegen-dev/wavegen/internal/compile/check/wiring"
	"github.com/wavegen-dev/wavegen/internal/compile/config"
	"github.com/wavegen-dev/wavegen/internal/compile/manifest"
	"github.com/wavegen-dev/wavegen/internal/compile/order/infer"
	"github.com/wavegen-dev/wavegen/internal/compile/order/outline"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/kube"
	"github.com/wavegen-dev/wavegen/internal/memo"
)

// Checker validates an object that several clusters share once, and compiles each schema once.
type Checker struct {
	builtins  memo.Table[builtinKey, verdict]
	schemas   memo.Table[string, memo.Result[*apiserver.Schema]]
	customs   memo.Table[customKey, []apiserver.Problem]
	passed    sync.Map // of Pairing
	trusts    memo.Table[*config.Cluster, map[string][]config.Trust]
	ruleFiles memo.Table[ruleFileKey, ruleFile]
}

// NewChecker returns a Checker that is safe for concurrent use.
func NewChecker() *Checker {
	c := &Checker{}
	c.builtins.Budget, c.customs.Budget = 1<<14, 32<<20
	return c
}

// Subject is one service on one cluster.
type Subject struct {
	Cluster *config.Cluster
	Version kube.Version
	Service *config.Service
	Bundle  *manifest.Bundle
	Objects []*kube.Object // all that Argo CD would create
	Child   *argocd.Child
}

// Service applies the rules that need no other service. They run for every service on every
// cluster, so each must cost next to nothing where it has nothing to say.
func (c *Checker) Service(s Subject) finding.List {
	var findings finding.List
	for _, rule := range []func(Subject) finding.List{c.builtinObjects, orderingDisabled, c.roles, plainSecrets, neverStarts, syncTrouble} {
		findings = append(findings, rule(s)...)
	}
	return findings
}

// Whole is all the services of one cluster.
type Whole struct {
	*infer.Platform
	// Partial says that a service did not compile. Nothing is then reported as missing: it may be there.
	Partial bool
	Customs *Customs // is filled in
	// Allows is for a finding that two services share. It reports whether the service's own `allow` covers
	// it, and whether an `only` picks it out from others of its code.
	Allows func(service string, f finding.Finding) (own, picked bool)
	// Skip records something that a rule could not judge.
	Skip func(finding.Unchecked)
	// Children gives the service of each Application that the root makes, by its name.
	Children map[string]string
	// ChildOf gives a service's Application.
	ChildOf func(service string) *argocd.Child
}

// Cluster applies the rules that look across services. A finding about a service names it.
func (c *Checker) Cluster(w Whole) finding.List {
	findings := slices.Concat(duplicates(w), tooManyServices(w), gatesCannotWork(w), excludedKinds(w), dnsDeadlock(w))
	if !w.Partial {
		findings = append(findings, wiring.Check(w.Platform, w.ChildOf)...)
	}
	for _, s := range w.Services {
		before := len(findings)
		for _, o := range s.Objects {
			for _, rule := range []func(Whole, *outline.Service, *outline.Object) finding.List{
				unknownKind, c.customObject, missingStorage, unschedulable, hookDeadlock, secondOwner, claimBeforePod, broughtByEKS,
			} {
				for _, f := range rule(w, s, o) {
					findings = append(findings, about(w.ID(o), f))
				}
			}
		}
		for i := before; i < len(findings); i++ {
			findings[i].Service = s.Name
		}
	}
	return findings
}

// missing reports something that no service is seen to bring. Where a chart that wavegen cannot see
// into could bring it, that is a warning.
func (w Whole) missing(f finding.Finding, field string) finding.List {
	if w.Partial {
		return nil
	}
	if len(w.Uninspected) > 0 {
		f.Severity = finding.Warning
		f.Hint = fmt.Sprintf("a chart that is not inspected may bring it (%s): run `wavegen vendor`, or say so in %s", finding.Some(w.Uninspected, 3), field)
	}
	return finding.List{f}
}

func name(o *outline.Object) string { return o.ID.Kind + " " + o.ID.Name }

// about gives a finding its object, by which `only` picks it.
func about(id kube.ID, f finding.Finding) finding.Finding {
	return f.AboutObject(id.Kind, id.Namespace, id.Name)
}
