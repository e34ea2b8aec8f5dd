package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/wavegen-dev/wavegen/internal/compile"
	"github.com/wavegen-dev/wavegen/internal/compile/tree"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// summary is the result of render and check.
type summary struct {
	Clusters  []clusterSummary `json:"clusters"`
	Generated *tree.Diff       `json:"generated"`
	Unchecked unchecked        `json:"unchecked"`
	// Codeowners is the file whose block a render has changed, if any.
	Codeowners string `json:"codeowners,omitempty"`
	written    bool
}

type clusterSummary struct {
	Name  string     `json:"name"`
	Waves [][]string `json:"waves"`
}

func (c *cli) summarize(compiled *compile.Result, diff *tree.Diff, written bool) *summary {
	s := &summary{Clusters: []clusterSummary{}, Generated: diff, Unchecked: uncheckedIn(compiled, c.services, c.listUnchecked), written: written}
	for _, cluster := range compiled.Clusters {
		s.Clusters = append(s.Clusters, clusterSummary{cluster.Config.Name, append([][]string{}, cluster.Plan.Waves...)})
	}
	return s
}

// mostDetailed is the largest number of clusters whose waves are listed.
const mostDetailed = 6

func (s *summary) WriteText(w io.Writer) {
	for _, cluster := range s.Clusters {
		services := 0
		for _, wave := range cluster.Waves {
			services += len(wave)
		}
		fmt.Fprintf(w, "%s: %s in %s\n", cluster.Name, finding.Count(services, "service"), finding.Count(len(cluster.Waves), "wave"))
		for i, wave := range cluster.Waves {
			if s.written && len(s.Clusters) <= mostDetailed {
				fmt.Fprintf(w, "  %d  %s\n", i, finding.Some(wave, 12))
			}
		}
	}
	s.Unchecked.WriteText(w)
	if s.Codeowners != "" {
		fmt.Fprintln(w, "updated", s.Codeowners)
	}
	switch changed := len(s.Generated.Changes); {
	case s.written:
		writeDeleted(w, s.Generated, "deleted")
		fmt.Fprintf(w, "%s/: %d changed, %d unchanged\n", tree.Dir, changed, s.Generated.Unchanged)
	case changed > 0:
		fmt.Fprintf(w, "%s/: %d stale, %d up to date\n", tree.Dir, changed, s.Generated.Unchanged)
	default:
		fmt.Fprintf(w, "%s/: %s up to date\n", tree.Dir, finding.Count(s.Generated.Unchanged, "file"))
	}
}

func writeDeleted(w io.Writer, diff *tree.Diff, verb string) {
	paths, more := diff.Deleted()
	for _, name := range paths {
		fmt.Fprintln(w, verb, finding.Printable(name))
	}
	if more > 0 {
		fmt.Fprintf(w, "%s %s; --format json lists them\n", verb, finding.Count(more, "more generated file"))
	}
}

// reportTreeError reports a link or a foreign file in generated/ as the user's mistake. Any other error stays one.
func (c *cli) reportTreeError(r *repo.Repo, findings finding.List, err error) error {
	if link, ok := errors.AsType[*tree.LinkError](err); ok {
		f := finding.Errorf(finding.PathEscape, finding.Pos{File: link.Path}, "%s", link).WithHint("make it a plain directory")
		return c.report(r, append(findings, f), nil)
	}
	if foreign, ok := errors.AsType[*tree.ForeignError](err); ok {
		f := finding.Errorf(finding.ForeignOutput, finding.Pos{File: foreign.Path}, "%s", foreign).WithHint("move it elsewhere, or delete it; wavegen has changed nothing")
		return c.report(r, append(findings, f), nil)
	}
	return err
}
