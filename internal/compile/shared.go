package compile

import (
	"slices"

	"github.com/wavegen-dev/wavegen/internal/compile/argocd"
	"github.com/wavegen-dev/wavegen/internal/compile/check"
	"github.com/wavegen-dev/wavegen/internal/compile/manifest"
	"github.com/wavegen-dev/wavegen/internal/compile/order/outline"
	"github.com/wavegen-dev/wavegen/internal/memo"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// Shared is the work that several runs do once: loading and rendering charts, and judging their objects.
// It tells repositories apart by their directories, so it cannot serve a draft beside its work tree.
type Shared struct {
	charts   *manifest.Charts
	outliner *outline.Outliner
	checker  *check.Checker
	sizes    *argocd.Sizes
	answers  memo.Table[question, repo.Answer]
}

type question struct {
	root string
	repo.Question
}

// NewShared returns a Shared that is safe for concurrent use.
func NewShared() *Shared {
	return &Shared{charts: manifest.NewCharts(), outliner: outline.NewOutliner(), checker: check.NewChecker(), sizes: argocd.NewSizes()}
}

// Trust takes the word of an earlier run that a custom resource passes a schema.
func (s *Shared) Trust(p check.Pairing) { s.checker.Trust(p) }

// Holds reports whether a repository gives the answers of some readings.
func (s *Shared) Holds(r *repo.Repo, readings ...repo.Reading) bool {
	return !slices.ContainsFunc(readings, func(read repo.Reading) bool {
		return read.Answer != s.answers.Get(question{r.Root(), read.Question}, 0, func() repo.Answer { return r.Ask(read.Question) })
	})
}
