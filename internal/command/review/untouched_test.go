package review

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavegen-dev/wavegen/internal/compile"
	"github.com/wavegen-dev/wavegen/internal/compile/incremental"
	"github.com/wavegen-dev/wavegen/internal/compile/tree"
)

// failures is what makes a check fail, on all clusters but some.
func (w *workTree) failures(skip []string) string {
	compiled := must(incremental.Run(w.Context(), w.repo, compile.Options{Skip: skip}, w.cacheDir))
	findings := compiled.Findings
	if !findings.HasErrors() {
		findings = must(tree.Compare(w.Context(), w.repo.Root(), compiled.Output())).Findings()
		if update, _ := compiled.Owners().Plan(w.repo); update != nil {
			findings = append(findings, update.Stale())
		}
	}
	return fmt.Sprint(errorsIn(findings).Sorted())
}

// From a base that passes, each edit fails a check in the same way with and without the untouched clusters.
func TestUntouchedClustersHideNoError(t *testing.T) {
	w, random := newWorkTree(t), rand.New(rand.NewPCG(*seed, 0))
	w.render()
	commit := w.commit()
	var narrowed, failed int
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		for version := 1; version < len(versions[name]); version++ {
			if w.set(name, version); random.IntN(3) == 0 {
				w.render()
			}
			if skip := must(Against(t.Context(), w.repo, commit, Options{CacheDir: w.cacheDir, FindUntouched: true})).Untouched; len(skip) > 0 {
				got, want := w.failures(skip), w.failures(nil)
				if got != want {
					t.Errorf("version %d of %s, without %v:\n%s\nin full:\n%s", version, name, skip, got, want)
				}
				if narrowed++; want != "[]" {
					failed++
				}
			}
			w.git("reset", "--quiet", "--hard")
			w.git("clean", "--quiet", "--force", "-d")
		}
	}
	if narrowed < 8 || failed < 3 {
		t.Errorf("only %d edits left a cluster untouched, and %d of those failed", narrowed, failed)
	}
}
