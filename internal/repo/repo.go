// Package repo reads a user's repository. No path or link leads a read outside it.
package repo

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/limit"
)

// ErrEscape marks a path, or a symbolic link on it, that leaves the repository.
var ErrEscape = errors.New("leaves the repository")

// Repo is a read-only view of a repository. Its paths are relative, with forward slashes.
type Repo struct {
	root    string
	store   store
	overlay overlay
	record  *record           // nil unless this is a Recording
	watch   func(file string) // nil unless this is Watched
}

// Open returns the repository at dir.
func Open(dir string) (*Repo, error) {
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", dir, Cause(err))
	}
	return &Repo{root: root, store: disk(root)}, nil
}

// Root is the repository's absolute directory.
func (r *Repo) Root() string { return r.root }

// Watched returns a view that tells of each file that it or its own views read from disk, with links
// resolved. watch is called from any goroutine.
func (r *Repo) Watched(watch func(file string)) *Repo {
	view := *r
	view.watch = watch
	return &view
}

// Join resolves a path as a user wrote it in a file of directory dir.
func Join(dir, name string) (string, error) {
	name = strings.ReplaceAll(name, `\`, "/")
	joined := path.Join(dir, name)
	if path.IsAbs(name) || (len(name) > 2 && name[1:3] == ":/") || joined == ".." || strings.HasPrefix(joined, "../") {
		return "", fmt.Errorf("%s %w", name, ErrEscape)
	}
	return joined, nil
}

// Only locate, isDir, read and list touch the store. All else goes through their exported forms, which record.

func (r *Repo) locate(name string) (node, error) {
	clean, err := Join(".", name)
	if err != nil {
		return node{}, err
	}
	if r.overlay.hides(clean) {
		return node{}, fmt.Errorf("%s: %w", name, syscall.ENOENT)
	}
	at, err := r.resolve(clean)
	if err != nil {
		return node{}, fmt.Errorf("%s: %w", name, err)
	}
	return at, nil
}

// resolve follows the links on a clean path, from its first part on.
func (r *Repo) resolve(name string) (node, error) {
	if last := strings.LastIndexByte(name, '/'); last >= 0 {
		dir, err := r.resolve(name[:last])
		if err != nil {
			return node{}, err
		}
		if dir.path != name[:last] {
			name = path.Join(dir.path, name[last+1:])
		}
	}
	return r.store.resolve(name)
}

func (r *Repo) isDir(name string) (bool, error) {
	if _, ok := r.overlay.files[name]; ok {
		return false, nil
	}
	if len(r.overlay.entries[name]) > 0 {
		return true, nil
	}
	located, err := r.locate(name)
	return located.mode.IsDir(), err
}

// Exists reports whether name can be reached.
func (r *Repo) Exists(name string) bool {
	_, err := r.IsDir(name)
	return err == nil
}

func (r *Repo) read(name string) (*blob, error) {
	if content, ok := r.overlay.files[name]; ok {
		return newBlob(content), nil
	}
	located, err := r.locate(name)
	switch {
	case err != nil:
		return nil, err
	case located.mode.IsDir():
		return nil, fmt.Errorf("%s is a directory, not a file", name)
	case !located.mode.IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	file, err := r.store.read(located)
	if errors.Is(err, errTooLarge) {
		return nil, limit.Exceeded("%s is larger than the limit of %d MiB", name, limit.FileSize>>20)
	}
	if r.watch != nil {
		r.watch(located.path)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return file, nil
}

// ReadText returns a file as UTF-8 with LF line ends, however it was saved.
func (r *Repo) ReadText(name string) ([]byte, error) {
	content, err := r.Read(name)
	if err != nil {
		return nil, err
	}
	text, err := DecodeText(content)
	if err != nil {
		return nil, &FileError{Pos: finding.Pos{File: name, Line: firstBadLine(content)}, Err: err}
	}
	return text, nil
}

// Entry is a file or directory in a listing. A link counts as what it leads to; one that leads
// nowhere or outside has Err set.
type Entry struct {
	Name  string
	IsDir bool
	Err   error
}

// List returns a directory's entries by name, without editors' and file managers' litter.
func (r *Repo) List(dir string) ([]Entry, error) {
	entries, err := r.ListEnding(dir, "")
	return slices.DeleteFunc(entries, func(e Entry) bool { return IsLitter(e.Name) }), err
}

func (r *Repo) list(dir string) ([]Entry, error) {
	entries := r.overlay.list(dir)
	located, err := r.locate(dir)
	var stored []child
	if err == nil {
		if stored, err = r.store.list(located.path); err != nil {
			err = fmt.Errorf("%s: %w", dir, err)
		}
	}
	if err != nil && len(entries) == 0 {
		return nil, err
	}
	entries = slices.Grow(entries, len(stored))
	for _, e := range stored {
		if len(r.overlay.removed) > 0 && r.overlay.removed[path.Join(dir, e.name)] {
			continue
		}
		entry := Entry{Name: e.name, IsDir: e.mode.IsDir()}
		if e.mode&fs.ModeSymlink != 0 {
			entry.IsDir, entry.Err = r.isDir(path.Join(dir, e.name))
		}
		entries = append(entries, entry)
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(entries, func(a, b Entry) bool { return a.Name == b.Name }), nil
}

// Files lists every file under dir, relative to it. skip, which may be nil, prunes the walk.
func (r *Repo) Files(dir string, skip func(name string, isDir bool) bool) ([]string, error) {
	return r.FilesWithBackups(dir, func(name string, isDir bool) bool {
		return IsBackup(path.Base(name)) || (skip != nil && skip(name, isDir))
	})
}

// FilesWithBackups is Files with editors' backups, which Helm takes for a part of a chart.
func (r *Repo) FilesWithBackups(dir string, skip func(name string, isDir bool) bool) ([]string, error) {
	var files, open []string
	var walk func(sub string) error
	walk = func(sub string) error {
		if located, err := r.Locate(path.Join(dir, sub)); err == nil {
			if slices.Contains(open, located) {
				return fmt.Errorf("%s: a symbolic link loops", path.Join(dir, sub))
			}
			open = append(open, located)
			defer func() { open = open[:len(open)-1] }()
		}
		entries, err := r.ListEnding(path.Join(dir, sub), "")
		if err != nil {
			return err
		}
		for _, e := range entries {
			name := path.Join(sub, e.Name)
			switch {
			case e.Name == ".git" || (IsLitter(e.Name) && !IsBackup(e.Name)) || (skip != nil && skip(name, e.IsDir)):
			case e.Err != nil:
				return e.Err
			case e.IsDir:
				if err := walk(name); err != nil {
					return err
				}
			default:
				files = append(files, name)
			}
		}
		return nil
	}
	err := walk(".")
	return files, err
}

// IsBackup reports whether a file is an editor's copy of another.
func IsBackup(name string) bool {
	return strings.HasSuffix(name, "~") || (strings.HasPrefix(name, "#") && strings.HasSuffix(name, "#"))
}

// IsLitter reports whether a file was left by an editor or a file manager.
func IsLitter(name string) bool {
	return name == ".DS_Store" || name == "Thumbs.db" || name == "desktop.ini" || name == "__MACOSX" ||
		strings.HasPrefix(name, "._") || strings.HasPrefix(name, ".#") || IsBackup(name) ||
		(strings.HasPrefix(name, ".") && (strings.HasSuffix(name, ".swp") || strings.HasSuffix(name, ".swo")))
}
