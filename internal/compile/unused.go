package compile

import (
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/release"
)

// unusedExceptions needs every cluster, and every service compiled, to be sure.
func (p *pipeline) unusedExceptions() finding.List {
	if !p.options.everyCluster() || p.options.Kubernetes != "" || p.Findings.HasErrors() {
		return nil
	}
	type use struct {
		exception // as the earliest stage has it
		needed    bool
		stages    map[string]bool
	}
	uses, stages := map[exception]*use{}, map[string]bool{}
	for _, c := range p.Clusters {
		stages[c.Config.Releases] = true
	}
	// A service's exception moves with it, and any stage may be the one that needs it.
	moves := func(e exception) bool { return len(stages) > 1 && release.Staged(e.pos.File) }
	for _, c := range p.Clusters {
		for e, neededHere := range c.exceptions {
			key := e
			if moves(e) {
				key.pos = finding.Pos{File: release.RootAround(e.pos.File).Original(e.pos.File)}
			}
			if uses[key] == nil {
				uses[key] = &use{exception: e, stages: map[string]bool{}}
			}
			u := uses[key]
			if c.Config.Releases == "" && (!u.stages[""] || e.pos.Line < u.pos.Line) {
				u.exception = e
			}
			u.needed, u.stages[c.Config.Releases] = u.needed || neededHere, true
		}
	}
	var findings finding.List
	for _, u := range uses {
		if !u.needed && (!moves(u.exception) || u.stages[""] && len(u.stages) == len(stages)) {
			findings = append(findings, finding.Warnf(finding.UnusedAllow, u.pos, "%s", u.warning).WithHint("remove it, so that it hides nothing later"))
		}
	}
	return findings
}
