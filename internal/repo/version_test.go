//go:build unix

package repo

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

type storedText struct {
	text  string
	link  bool
	reads *int
}

func (s storedText) IsLink() bool           { return s.link }
func (s storedText) Is(content []byte) bool { return bytes.Equal(content, []byte(s.text)) }

func (s storedText) Read() ([]byte, error) {
	*s.reads++
	return []byte(s.text), nil
}

func randomPath(random *rand.Rand, parts ...string) string {
	names := make([]string, 1+random.IntN(3))
	for i := range names {
		names[i] = parts[random.IntN(len(parts))]
	}
	return strings.Join(names, "/")
}

// seen is what a reader learns of a path. The words of an error are the system's, so only its kind counts.
func seen(r *Repo, name string) string {
	isDir, err := r.IsDir(name)
	if err != nil {
		return "unreachable"
	}
	located, _ := r.Locate(name)
	content, _ := r.Read(name)
	entries, _ := r.List(name)
	facts := fmt.Sprintf("%v %q %q", isDir, strings.TrimPrefix(located, r.Root()), content)
	for _, e := range entries {
		facts += fmt.Sprint(" ", e.Name, e.IsDir, e.Err != nil)
	}
	return facts
}

// Random trees have links that chain, loop, break and leave the repository.
func TestVersionReadsAsItsCheckoutWould(t *testing.T) {
	random, reached := rand.New(rand.NewPCG(1, 0)), 0
	for range 150 {
		checkout, files := t.TempDir(), map[string]Stored{}
		for i := range 10 {
			name, file := randomPath(random, "a", "b", "c"), storedText{fmt.Sprint(i), false, new(int)}
			if files[name] != nil || files[path.Dir(name)] != nil || files[path.Dir(path.Dir(name))] != nil {
				continue
			}
			onDisk := filepath.Join(checkout, name)
			err := os.MkdirAll(filepath.Dir(onDisk), 0o777)
			if random.IntN(2) == 0 {
				file.text, file.link = randomPath(random, "a", "b", "c", "..", "."), true
				err = errors.Join(err, os.Symlink(file.text, onDisk))
			} else {
				err = errors.Join(err, os.WriteFile(onDisk, []byte(file.text), 0o666))
			}
			if err == nil { // else a directory has the name
				files[name] = file
			}
		}
		want, notOpened := Open(checkout)
		empty, err := Open(t.TempDir())
		if err = errors.Join(err, notOpened); err != nil {
			t.Fatal(err)
		}
		version := empty.Version("base", files)
		for range 40 {
			name := randomPath(random, "a", "b", "c")
			if got, want := seen(version, name), seen(want, name); got != want {
				t.Fatalf("%s in %v: got %s, want %s", name, files, got, want)
			} else if got != "unreachable" {
				reached++
			}
		}
	}
	if reached < 1000 {
		t.Errorf("only %d paths were reached", reached)
	}
}

func TestVersionReadsOnlyTheFilesThatDiffer(t *testing.T) {
	dir, reads := t.TempDir(), 0
	r, err := Open(dir)
	if err = errors.Join(err, os.WriteFile(dir+"/same", []byte("1"), 0o666), os.WriteFile(dir+"/edited", []byte("2"), 0o666), os.WriteFile(dir+"/new", nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	version := r.Version("base", map[string]Stored{"same": storedText{"1", false, &reads}, "edited": storedText{"1", false, &reads}})
	for _, name := range []string{"same", "edited", "edited"} {
		if content, err := version.Read(name); string(content) != "1" {
			t.Errorf("%s: got %q, %v", name, content, err)
		}
	}
	if _, err := version.Read("new"); !errors.Is(err, fs.ErrNotExist) || reads != 1 {
		t.Errorf("a new file gives %v, and the store was read %d times", err, reads)
	}
}
