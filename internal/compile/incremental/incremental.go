// Package incremental runs the pipeline without the work that an earlier run has done. It keeps no
// file's content: a unit is reused only while generated/ still holds its files.
package incremental

import (
	"cmp"
	"context"

	"github.com/wavegen-dev/wavegen/internal/compile"
	"github.com/wavegen-dev/wavegen/internal/compile/check"
	"github.com/wavegen-dev/wavegen/internal/compile/incremental/cache"
	"github.com/wavegen-dev/wavegen/internal/memo"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// Run is compile.Run with the cache in cacheDir, or with none if that is "". What generated/ holds
// already is listed in each cluster's InPlace, and not among its Files.
func Run(ctx context.Context, r *repo.Repo, options compile.Options, cacheDir string) (*compile.Result, error) {
	store := cache.Open(cacheDir, cache.MostBytes)
	if store == nil || options.Inspect {
		return compile.Run(ctx, r, options)
	}
	options.Shared = cmp.Or(options.Shared, compile.NewShared())
	e := newEarlier(r, store, options.Shared)
	return e.run(ctx, options, e.units)
}

// earlier is what earlier runs have left, as one run sees it.
type earlier struct {
	repo    *repo.Repo
	store   *cache.Store
	shared  *compile.Shared
	ledger  *ledger
	doubted map[placed]bool // units that must be built again; see settleCustoms

	passed     memo.Table[string, map[check.Pairing]bool] // by cluster
	schemas    memo.Table[string, string]                 // by digest
	schemasPut memo.Table[string, struct{}]
}

func newEarlier(r *repo.Repo, store *cache.Store, shared *compile.Shared) *earlier {
	return &earlier{repo: r, store: store, shared: shared, ledger: openLedger(r.Root(), store), doubted: map[placed]bool{}}
}

func (e *earlier) run(ctx context.Context, options compile.Options, around compile.Around) (*compile.Result, error) {
	defer e.store.Trim()
	result, err := compile.RunAround(ctx, e.repo, options, around)
	for err == nil && !e.settleCustoms(result) {
		e.ledger = openLedger(e.repo.Root(), e.store)
		result, err = compile.RunAround(ctx, e.repo, options, around)
	}
	if err != nil || options.Focus != nil { // which has seen only a part of the ledger
		return result, err
	}
	for _, c := range result.Clusters {
		page := e.ledger.page(c.Config.Name)
		page.save()
		c.Staged = page.noteStaged
	}
	return result, nil
}
