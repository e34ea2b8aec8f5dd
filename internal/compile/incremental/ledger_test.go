//go:build unix

package incremental

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/wavegen-dev/wavegen/internal/compile/incremental/cache"
	"github.com/wavegen-dev/wavegen/internal/compile/tree"
)

func TestLedgerSeesEveryChange(t *testing.T) {
	files := tree.Files{"services/app/manifests/a.yaml": []byte("a: 1\n")}
	app := part{name: "services/app", paths: pathsOf("services/app", files), recipe: "a recipe"}
	for name, change := range map[string]func(file string) error{
		"an edit that keeps size and time": func(file string) error {
			info, err := os.Stat(file)
			return errors.Join(err, os.WriteFile(file, []byte("a: 2\n"), 0o666), os.Chtimes(file, info.ModTime(), info.ModTime()))
		},
		"a new file": func(file string) error { return os.WriteFile(file+".yaml", nil, 0o666) },
		"a new file above": func(file string) error {
			return os.WriteFile(filepath.Dir(file)+".yaml", []byte("# "+tree.Header("x")), 0o666)
		},
		"a deleted file":     os.Remove,
		"a link to the file": func(file string) error { return linkTo(file, t.TempDir()) },
		"a link above it":    func(file string) error { return linkTo(filepath.Join(file, "../../.."), t.TempDir()) },
	} {
		t.Run(name, func(t *testing.T) {
			root, store := t.TempDir(), cache.Open(t.TempDir(), cache.MostBytes)
			open := func() *page { return openLedger(root, store).page("prod") }
			if _, err := tree.Write(t.Context(), root, tree.Output{Clusters: map[string]tree.Content{"prod": {Files: files}}}); err != nil {
				t.Fatal(err)
			}
			for tries := 0; !open().untouched(app); tries++ { // it is noted once it is older than a tick
				l := open()
				if !l.holds(app, digestOf(files)) || tries == 200 {
					t.Fatal("the part is not held, or never noted")
				}
				l.save()
				time.Sleep(30 * time.Millisecond)
			}
			if open().untouched(part{name: app.name, paths: app.paths}) {
				t.Error("the part passes for that of another recipe")
			}
			if err := change(filepath.Join(root, tree.Dir, "prod/services/app/manifests/a.yaml")); err != nil {
				t.Fatal(err)
			}
			if open().holds(app, digestOf(files)) {
				t.Error("the change went unseen")
			}
		})
	}
}

// stat of its directory does not show an edit to a file that is no part of the output.
func TestLedgerRereadsAPartWithAFileOfTheUsers(t *testing.T) {
	files, root, store := tree.Files{"services/app/manifests/a.yaml": []byte("a: 1\n")}, t.TempDir(), cache.Open(t.TempDir(), cache.MostBytes)
	app, notes := part{name: "services/app", paths: pathsOf("services/app", files)}, filepath.Join(root, tree.Dir, "prod/services/app/notes.yaml")
	_, err := tree.Write(t.Context(), root, tree.Output{Clusters: map[string]tree.Content{"prod": {Files: files}}})
	if err = errors.Join(err, os.WriteFile(notes, []byte("mine\n"), 0o666)); err != nil {
		t.Fatal(err)
	}
	time.Sleep(100 * time.Millisecond) // longer than a tick
	first := openLedger(root, store).page("prod")
	if !first.holds(app, digestOf(files)) {
		t.Fatal("the part is not held")
	}
	first.save()
	if err := os.WriteFile(notes, []byte("# "+tree.Header("x")+"\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	if openLedger(root, store).page("prod").holds(app, digestOf(files)) {
		t.Error("the file is wavegen's now, and that went unseen")
	}
}

func linkTo(name, elsewhere string) error {
	moved := filepath.Join(elsewhere, "moved")
	return errors.Join(os.Rename(name, moved), os.Symlink(moved, name))
}
