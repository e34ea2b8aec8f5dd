package review

import (
	"fmt"
	"slices"

	"github.com/wavegen-dev/wavegen/internal/command/review/diff"
	"github.com/wavegen-dev/wavegen/internal/finding"
)

// Result is what a change does.
type Result struct {
	// Errors are the mistakes in the work tree. If there are any, nothing else is set.
	Errors finding.List
	Report *diff.Report
	// Findings are the guard's.
	Findings finding.List
	Accepted []Accepted
	// Untouched lists the clusters on which a check would find only what it finds at the base; see Options.
	Untouched []string
	// FromLastCommit says that Draft compared with HEAD, as the work tree does not render without the change.
	FromLastCommit bool
}

// Warnings returns the guard's findings for a command that shows a change and does not judge it.
func (r *Result) Warnings() finding.List {
	warnings := slices.Clone(r.Findings)
	for i := range warnings {
		warnings[i].Severity = finding.Warning
	}
	return warnings
}

// Accepted is a destructive change that `removed` or `allow` lets through.
type Accepted struct {
	Cluster string `json:"cluster"`
	Service string `json:"service"`
	Change  string `json:"change"`
	Reason  string `json:"reason"`
}

// Sentences says what was accepted and why, once for all clusters that agree.
func Sentences(accepted []Accepted) []string {
	var order []Accepted
	clusters := map[Accepted][]string{}
	for _, a := range accepted {
		key := Accepted{Change: a.Change, Reason: a.Reason}
		if clusters[key] == nil {
			order = append(order, key)
		}
		clusters[key] = append(clusters[key], a.Cluster)
	}
	sentences := make([]string, len(order))
	for i, a := range order {
		sentences[i] = finding.Printable(fmt.Sprintf("accepted on %s: %s (%s)", finding.Some(clusters[a], 5), a.Change, a.Reason))
	}
	return sentences
}
