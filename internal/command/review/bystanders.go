package review

import (
	"reflect"
	"slices"

	"github.com/wavegen-dev/wavegen/internal/command/review/diff"
	"github.com/wavegen-dev/wavegen/internal/command/review/guard"
	"github.com/wavegen-dev/wavegen/internal/compile"
	"github.com/wavegen-dev/wavegen/internal/finding"
)

// displaced lists the services that differ because of others: in the APIs that their charts find, in
// their place in the rollout, or in that the base refuses them.
func displaced(old, current *compile.Cluster, failures map[string]finding.Finding) []string {
	var names []string
	for _, s := range current.Services {
		name := s.Child.Service
		_, failed := failures[name]
		if was := old.Service(name); failed || was == nil || old.Unit(name) != current.Unit(name) || was.Child.Rollout != s.Child.Rollout ||
			(old.Plan != nil && old.Plan.Wave[name] != current.Plan.Wave[name]) {
			names = append(names, name)
		}
	}
	return names
}

// bystanders lists the unchanged services whose objects the diff or the guard reads to judge the inspected ones.
func bystanders(old, current *compile.Cluster, inspected map[string]bool) []string {
	others := slices.DeleteFunc(slices.Clone(current.Services), func(s *compile.Service) bool { return inspected[s.Child.Service] })
	if len(others) == 0 {
		return nil
	}
	var concern guard.Concern
	for _, p := range diff.Pairs(diff.NewCluster(old).Apps, diff.NewCluster(current).Apps) {
		for id, before := range p.Before {
			if after := p.After[id]; after == nil || !reflect.DeepEqual(before.Fields, after.Fields) {
				concern.Add(id, before, after)
			}
		}
		for id, after := range p.After {
			if p.Before[id] == nil {
				concern.Add(id, nil, after)
			}
		}
	}
	var names []string
	for _, s := range others {
		// A service that compiles has an outline.
		if slices.ContainsFunc(current.Unit(s.Child.Service).Outline.Objects, concern.Covers) {
			names = append(names, s.Child.Service)
		}
	}
	return names
}
