package repo

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"slices"
	"sync"

	"github.com/wavegen-dev/wavegen/internal/memo"
)

// store is where a repository's files lie. No link is on the way to a path that it is given.
type store interface {
	// resolve follows the path's last part, if that is a link.
	resolve(name string) (node, error)
	// list gives a directory's entries. The caller does not change them.
	list(dir string) ([]child, error)
	read(file node) (*blob, error)
}

// node is a file or directory, at a path without links.
type node struct {
	path string
	mode fs.FileMode
	size int64 // 0 where the store cannot tell before it reads
}

type child struct {
	name string
	mode fs.FileMode
}

// blob is a file's content, which readers share.
type blob struct {
	content []byte
	digest  func() Answer
}

func newBlob(content []byte) *blob {
	return &blob{slices.Clip(content), sync.OnceValue(func() Answer { return sha256.Sum256(content) })}
}

var errTooLarge = errors.New("too large")

// frozen asks a store each thing once.
type frozen struct {
	store
	nodes    memo.Table[string, memo.Result[node]]
	listings memo.Table[string, memo.Result[[]child]]
	blobs    memo.Table[string, memo.Result[*blob]]
}

func freeze(s store) store {
	if _, already := s.(*frozen); already {
		return s
	}
	f := &frozen{store: s}
	f.blobs.Budget = 64 << 20
	return f
}

// Frozen returns a view that may answer from what it has seen before. It is for a command that writes no input.
func (r *Repo) Frozen() *Repo {
	view := *r
	view.store = freeze(r.store)
	return &view
}

func (f *frozen) resolve(name string) (node, error) {
	return memo.Try(&f.nodes, name, 0, func() (node, error) { return f.store.resolve(name) })
}

func (f *frozen) list(dir string) ([]child, error) {
	return memo.Try(&f.listings, dir, 0, func() ([]child, error) { return f.store.list(dir) })
}

func (f *frozen) read(file node) (*blob, error) {
	return memo.Try(&f.blobs, file.path, int(file.size), func() (*blob, error) { return f.store.read(file) })
}
