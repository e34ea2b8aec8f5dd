package repo

import (
	"errors"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"github.com/wavegen-dev/wavegen/internal/limit"
)

// Stored is a file of another version of a repository.
type Stored interface {
	IsLink() bool
	// Is reports whether it has the content, at less cost than Read.
	Is(content []byte) bool
	// Read gives the content, or a link's target. Past limit.FileSize it may be cut short.
	Read() ([]byte, error)
}

// Version returns the repository as it was with other files, by their paths. Where one is as it is now, the two
// views share its content. The new view's Root only tells it from others: nothing lies there.
func (r *Repo) Version(label string, files map[string]Stored) *Repo {
	v := &version{files: files, dirs: map[string][]child{".": nil}, present: &Repo{root: r.root, store: r.store}}
	for name, file := range files {
		var mode fs.FileMode
		if file.IsLink() {
			mode = fs.ModeSymlink
		}
		for known := false; !known; name, mode = path.Dir(name), fs.ModeDir {
			dir := path.Dir(name)
			_, known = v.dirs[dir]
			v.dirs[dir] = append(v.dirs[dir], child{path.Base(name), mode})
		}
	}
	return &Repo{root: r.root + "@" + label, store: freeze(v)}
}

type version struct {
	files   map[string]Stored
	dirs    map[string][]child
	present *Repo
}

func (v *version) resolve(name string) (node, error) {
	linksLeft := 255 // as filepath.EvalSymlinks has it
	return v.follow(name, &linksLeft)
}

var errLinkLoop = errors.New("too many links")

func (v *version) follow(name string, linksLeft *int) (node, error) {
	if _, isDir := v.dirs[name]; isDir {
		return node{path: name, mode: fs.ModeDir}, nil
	}
	switch file := v.files[name]; {
	case file == nil && v.files[path.Dir(name)] != nil:
		return node{}, syscall.ENOTDIR
	case file == nil:
		return node{}, syscall.ENOENT
	case !file.IsLink():
		return node{path: name}, nil
	}
	if *linksLeft--; *linksLeft < 0 {
		return node{}, brokenLink(errLinkLoop)
	}
	target, err := v.files[name].Read()
	if err != nil {
		return node{}, err
	}
	if path.IsAbs(string(target)) {
		return node{}, errLinkEscapes
	}
	at := node{path: path.Dir(name), mode: fs.ModeDir}
	for part := range strings.SplitSeq(string(target), "/") {
		switch {
		case !at.mode.IsDir():
			return node{}, brokenLink(syscall.ENOTDIR)
		case part == ".." && at.path == ".":
			return node{}, errLinkEscapes
		}
		if at, err = v.follow(path.Join(at.path, part), linksLeft); err == syscall.ENOENT { //nolint:errorlint // a wrapped one is another link's
			return node{}, brokenLink(err)
		} else if err != nil {
			return node{}, err
		}
	}
	return at, nil
}

func (v *version) list(dir string) ([]child, error) {
	children, isDir := v.dirs[dir]
	if !isDir {
		return nil, syscall.ENOTDIR
	}
	return children, nil
}

func (v *version) read(file node) (*blob, error) {
	stored := v.files[file.path]
	if now, err := v.present.read(file.path); err == nil && stored.Is(now.content) {
		return now, nil
	}
	content, err := stored.Read()
	if len(content) > limit.FileSize {
		return nil, errTooLarge
	}
	return newBlob(content), err
}
