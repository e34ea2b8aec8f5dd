package tree

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"os"
	"path"
	"path/filepath"

	"github.com/wavegen-dev/wavegen/internal/limit"
	"github.com/wavegen-dev/wavegen/internal/memo"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// Digest identifies a set of files, in any order.
type Digest struct {
	Sum   [sha256.Size]byte
	Files int
}

func (d *Digest) add(name string, content []byte) {
	hash := sha256.New()
	hash.Write(append(binary.AppendUvarint(nil, uint64(len(name))), name...))
	hash.Write(content)
	for i, b := range hash.Sum(nil) {
		d.Sum[i] ^= b
	}
	d.Files++
}

// Digest identifies the files.
func (f Files) Digest() Digest {
	var d Digest
	for name, content := range f {
		d.add(name, content)
	}
	return d
}

// Present tells whether directories of generated/ already hold what an earlier run gave them. The
// cache can then keep a digest in place of content. It is safe for concurrent use.
type Present struct {
	root  string
	plain memo.Table[string, bool]
}

// NewPresent looks at the repository with that root.
func NewPresent(root string) *Present { return &Present{root: root} }

// Holds reports whether a directory of a cluster's output has exactly the files of the digest.
func (p *Present) Holds(cluster, dir string, want Digest) bool {
	name := Dir + "/" + cluster + "/" + dir
	if !p.isPlainDir(path.Dir(name)) || refuseLink(p.root, name) != nil {
		return false
	}
	var got Digest
	var buffer bytes.Buffer
	var walk func(onDisk, prefix string) bool
	walk = func(onDisk, prefix string) bool {
		entries, err := os.ReadDir(onDisk)
		for _, e := range entries {
			file := onDisk + string(filepath.Separator) + e.Name()
			switch {
			case e.IsDir():
				if !walk(file, prefix+e.Name()+"/") {
					return false
				}
			case repo.IsLitter(e.Name()):
			case !e.Type().IsRegular() || readUpTo(file, limit.FileSize, &buffer) != nil:
				return false
			default:
				got.add(prefix+e.Name(), repo.UnixLineEnds(buffer.Bytes()))
			}
		}
		return err == nil
	}
	return walk(filepath.Join(p.root, name), dir+"/") && got == want
}

func (p *Present) isPlainDir(name string) bool {
	return name == "." || p.plain.Get(name, 0, func() bool { return p.isPlainDir(path.Dir(name)) && refuseLink(p.root, name) == nil })
}
