package review

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/wavegen-dev/wavegen/internal/command/review/diff"
	"github.com/wavegen-dev/wavegen/internal/command/review/gitbase"
	"github.com/wavegen-dev/wavegen/internal/compile"
	"github.com/wavegen-dev/wavegen/internal/compile/config"
	"github.com/wavegen-dev/wavegen/internal/compile/incremental"
	"github.com/wavegen-dev/wavegen/internal/compile/tree"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

var (
	edits = flag.Int("edits", 0, "how many random edits to review (default: one for each file that has versions)")
	seed  = flag.Uint64("seed", 1, "of the random edits")
)

// workTree is a Git repository with the files of versions.
type workTree struct {
	*testing.T
	repo     *repo.Repo
	cacheDir string
	at       map[string]int // the version of each file
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newWorkTree(t *testing.T) *workTree {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not on PATH")
	}
	w := &workTree{t, must(repo.Open(t.TempDir())), t.TempDir(), map[string]int{}}
	for name := range versions {
		w.set(name, 0)
	}
	w.git("init", "--quiet")
	return w
}

func (w *workTree) set(name string, version int) {
	w.at[name] = version
	file := filepath.Join(w.repo.Root(), name)
	err := os.RemoveAll(file)
	if content := versions[name][version]; content != "" {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(content), 0o666))
	} else {
		_ = os.Remove(filepath.Dir(file)) // if it is empty
	}
	if err != nil {
		w.Fatal(err)
	}
}

func (w *workTree) git(args ...string) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = w.repo.Root(), []string{"GIT_CONFIG_NOSYSTEM=1", "HOME=" + w.cacheDir}
	if out, err := cmd.CombinedOutput(); err != nil {
		w.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func (w *workTree) commit() *gitbase.Commit {
	w.git("add", "--all")
	w.git("commit", "--quiet", "--allow-empty", "--message", "next")
	return must(gitbase.Resolve(w.Context(), w.repo.Root(), "HEAD", true))
}

// render also warms the cache.
func (w *workTree) render() {
	if compiled := must(incremental.Run(w.Context(), w.repo, compile.Options{}, w.cacheDir)); !compiled.Findings.HasErrors() {
		must(tree.Write(w.Context(), w.repo.Root(), compiled.Output()))
	}
}

func (w *workTree) begin(commit *gitbase.Commit, cacheDir string) *review {
	base := must(commit.Open(w.Context(), w.repo))
	w.Cleanup(func() {
		if err := base.Close(); err != nil {
			w.Error(err)
		}
	})
	v := &review{commit: commit, options: Options{Options: compile.Options{Shared: compile.NewShared()}, CacheDir: cacheDir}}
	var errs [2]error
	v.head, _, errs[0] = config.Open(w.repo)
	v.base, _, errs[1] = config.Open(base.Repo)
	if err := errors.Join(errs[:]...); err != nil {
		w.Fatal(err)
	}
	v.Report, v.Accepted = diff.NewReport(false), []Accepted{}
	return v
}

// inFull builds every service on every cluster, at both sides, and shares nothing.
func (w *workTree) inFull(commit *gitbase.Commit) *Result {
	v := w.begin(commit, "")
	clusters := union(v.base.Clusters, v.head.Clusters)
	after := must(inspect(w.Context(), v.head, clusters, compile.Options{}))
	if after.Findings.HasErrors() {
		return &Result{Errors: errorsIn(after.Findings)}
	}
	v.judgeAll(clusters, must(inspect(w.Context(), v.base, clusters, compile.Options{})), after)
	return &v.Result
}

func (w *workTree) requireAsInFull(commit *gitbase.Commit) *Result {
	text := func(r *Result) string {
		return fmt.Sprintf("%s\n%v\n%v\n%v", must(json.Marshal(r.Report)), r.Errors.Sorted().Grouped(), r.Findings.Sorted(), r.Accepted)
	}
	want := w.inFull(commit)
	for _, cacheDir := range []string{"", w.cacheDir} {
		if got := must(Against(w.Context(), w.repo, commit, Options{CacheDir: cacheDir})); text(got) != text(want) {
			w.Fatalf("with the cache in %q:\n%s\nin full:\n%s", cacheDir, text(got), text(want))
		}
	}
	return want
}

// Each edit is reviewed against the one before. generated/ and the cache are of either side, or older.
func TestNarrowEqualsFull(t *testing.T) {
	w, random := newWorkTree(t), rand.New(rand.NewPCG(*seed, 0))
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(versions)), func(name string) bool { return len(versions[name]) == 1 })
	w.render()
	var changes, hazards int
	for i := range max(*edits, len(names)) {
		if i%len(names) == 0 {
			random.Shuffle(len(names), func(a, b int) { names[a], names[b] = names[b], names[a] })
		}
		commit, name := w.commit(), names[i%len(names)]
		was := w.at[name]
		w.set(name, (was+1+random.IntN(len(versions[name])-1))%len(versions[name]))
		t.Log(name, was, "to", w.at[name])
		if random.IntN(2) == 0 {
			w.render()
		}
		result := w.requireAsInFull(commit)
		if len(result.Errors) > 0 { // then it is the base that is broken
			t.Log("which gives", result.Errors[0].Message)
			commit = w.commit()
			w.set(name, was)
			if result = w.requireAsInFull(commit); len(result.Errors) > 0 {
				t.Fatal(result.Errors)
			}
		}
		changes, hazards = changes+len(result.Report.Services), hazards+len(result.Findings)
	}
	if changes < len(names)/2 || hazards < 3 {
		t.Errorf("the edits gave only %d changes and %d findings", changes, hazards)
	}
}

// Each of these is judged by an object of a service that does not change.
func TestUnchangedServicesBearOnTheGuard(t *testing.T) {
	w := newWorkTree(t)
	w.render()
	commit := w.commit()
	for _, name := range []string{"services/disk/claim.yaml", "services/account/account.yaml", "services/gadget/gadget.yaml"} {
		w.set(name, 1)
		if result := w.requireAsInFull(commit); len(result.Findings) == 0 {
			t.Errorf("%s gives no finding; errors: %v", name, result.Errors)
		}
		w.set(name, 0)
	}
}

func TestSurveyPicksOnlyWhatReadsTheChange(t *testing.T) {
	w := newWorkTree(t)
	w.render()
	commit := w.commit()
	for name, want := range map[string]picked{
		"README.md":               {},
		"clusters/dev/app.yaml":   {"dev": {"app": true}},
		"clusters/dev/lent.yaml":  {"prod": {"app": true}},
		"clusters/prod/refs.json": {"prod": {"api": true, "copy": true}},
		"clusters/prod/vars.cue":  {"prod": {"app": true}},
		"clusters/prod/more.cue":  {"prod": {"api": true, "copy": true}},
	} {
		for _, services := range want {
			services["team.cart"] = true // the guard needs it on each cluster that changes
		}
		w.set(name, 1)
		for _, cacheDir := range []string{"", w.cacheDir} {
			v := w.begin(commit, cacheDir)
			if got := must(v.survey(t.Context(), v.head.Clusters)); !reflect.DeepEqual(got, want) {
				t.Errorf("%s, with the cache in %q: got %v, want %v", name, cacheDir, got, want)
			}
		}
		w.set(name, 0)
	}
}
