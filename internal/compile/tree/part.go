package tree

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"github.com/wavegen-dev/wavegen/internal/limit"
)

// Content is what one cluster's directory should hold.
type Content struct {
	Files Files
	// InPlace lists the files and directories that are known to be right, with their number of files.
	InPlace map[string]int
	// Staged, if set, is called with the directory in which all the changed Files wait to be moved in.
	Staged func(dir string)
}

// Part is some of a cluster's content: Packed, or InPlace.
type Part interface{ AddTo(*Content) }

// InPlace is a file or directory that generated/ is known to hold as it should.
type InPlace struct {
	Name  string
	Files int
}

// AddTo makes it a part of the content.
func (p InPlace) AddTo(c *Content) {
	if c.InPlace == nil {
		c.InPlace = map[string]int{}
	}
	c.InPlace[p.Name] = p.Files
}

// ReadPart hands over each file at or under a name in a cluster's output, and counts the paths of
// all files and directories there. It passes over the files that a render would keep as the user's.
func ReadPart(root, cluster, name string, each func(name string, content []byte)) (paths int, ok bool) {
	r := partReader{dir: filepath.Join(root, Dir, cluster), each: each}
	info, err := os.Lstat(filepath.Join(r.dir, name))
	if err != nil || !r.read(name, info.Mode()) {
		return 0, false
	}
	return r.paths, true
}

type partReader struct {
	dir    string
	each   func(name string, content []byte)
	paths  int
	buffer bytes.Buffer
}

func (r *partReader) read(name string, mode os.FileMode) bool {
	onDisk := r.dir + string(filepath.Separator) + name
	r.paths++
	if !mode.IsDir() {
		if !isDeployed(name) && ownerOf(name, onDisk, mode) == theirs {
			return true
		}
		if !mode.IsRegular() || readUpTo(onDisk, limit.FileSize, &r.buffer) != nil {
			return false
		}
		r.each(name, asWritten(name, r.buffer.Bytes()))
		return true
	}
	entries, err := os.ReadDir(onDisk)
	return err == nil && !slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		return !isGit(e.Name()) && !r.read(name+"/"+e.Name(), e.Type())
	})
}
