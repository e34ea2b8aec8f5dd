package compile

import (
	"slices"

	"github.com/wavegen-dev/wavegen/internal/compile/argocd"
	"github.com/wavegen-dev/wavegen/internal/compile/check"
	"github.com/wavegen-dev/wavegen/internal/compile/config"
	"github.com/wavegen-dev/wavegen/internal/compile/manifest"
	"github.com/wavegen-dev/wavegen/internal/compile/order/outline"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/memo"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// Shared is the work that several runs do once: evaluating clusters, loading and rendering charts, and judging their objects.
// It tells repositories apart by their directories, so it cannot serve a draft beside its work tree.
type Shared struct {
	charts   *manifest.Charts
	outliner *outline.Outliner
	checker  *check.Checker
	sizes    *argocd.Sizes
	answers  memo.Table[question, repo.Answer]
	projects memo.Table[string, memo.Result[evaluated[config.Project]]] // by directory
	clusters memo.Table[clusterKey, evaluated[config.Cluster]]
}

type evaluated[T any] struct {
	value    *T
	findings finding.List
}

type clusterKey struct{ root, name, kubernetes string }

type question struct {
	root string
	repo.Question
}

// NewShared returns a Shared that is safe for concurrent use.
func NewShared() *Shared {
	return &Shared{charts: manifest.NewCharts(), outliner: outline.NewOutliner(), checker: check.NewChecker(), sizes: argocd.NewSizes()}
}

// Open is config.Open, once for each repository.
func (s *Shared) Open(r *repo.Repo) (*config.Project, finding.List, error) {
	opened, err := memo.Try(&s.projects, r.Root(), 0, func() (evaluated[config.Project], error) {
		project, findings, err := config.Open(r)
		return evaluated[config.Project]{project, findings}, err
	})
	if err != nil {
		return nil, nil, err
	}
	return opened.value.Through(r), slices.Clone(opened.findings), nil
}

// cluster evaluates a cluster, for another version of Kubernetes if one is given.
func (s *Shared) cluster(project *config.Project, name, kubernetes string) (*config.Cluster, finding.List) {
	done := s.clusters.Get(clusterKey{project.Repo.Root(), name, kubernetes}, 0, func() evaluated[config.Cluster] {
		c, findings := project.Cluster(name)
		if c != nil && kubernetes != "" {
			c.Preview(kubernetes)
		}
		return evaluated[config.Cluster]{c, findings}
	})
	return done.value, slices.Clone(done.findings)
}

// Trust takes the word of an earlier run that a custom resource passes a schema.
func (s *Shared) Trust(p check.Pairing) { s.checker.Trust(p) }

// Holds reports whether a repository gives the answers of some readings.
func (s *Shared) Holds(r *repo.Repo, readings ...repo.Reading) bool {
	return !slices.ContainsFunc(readings, func(read repo.Reading) bool {
		return read.Answer != s.answers.Get(question{r.Root(), read.Question}, 0, func() repo.Answer { return r.Ask(read.Question) })
	})
}
