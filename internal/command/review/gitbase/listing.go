package gitbase

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Listing names the files of a commit, and can tell their content without reading it.
type Listing struct{ entries []entry }

// List returns the files of the repository that are at or under the paths, or all if there is none.
func (c *Commit) List(ctx context.Context, paths ...string) (Listing, error) {
	entries, err := c.git.entries(ctx, append([]string{c.Hash, "--"}, pathspecs(paths)...)...)
	for _, e := range entries {
		if e.mode == submoduleMode {
			inside, _ := git{filepath.Join(c.git.dir, e.path)}.list(ctx, e.object) // none if its commit is not at hand
			for _, file := range inside {
				entries = append(entries, entry{file.mode, file.object, e.path + "/" + file.path})
			}
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.path, b.path) })
	return Listing{entries}, err
}

func (l Listing) search(name string) (int, bool) {
	return slices.BinarySearchFunc(l.entries, name, func(e entry, name string) int { return strings.Compare(e.path, name) })
}

// Under lists the files under a directory.
func (l Listing) Under(dir string) []string {
	var names []string
	for i, _ := l.search(dir + "/"); i < len(l.entries) && strings.HasPrefix(l.entries[i].path, dir+"/"); i++ {
		names = append(names, l.entries[i].path)
	}
	return names
}

// Holds reports whether a file has the content, whichever line ends Git has given either.
func (l Listing) Holds(name string, content []byte) bool {
	i, found := l.search(name)
	if !found {
		return false
	}
	unix := bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	return l.entries[i].is(content) || l.entries[i].is(unix) || l.entries[i].is(bytes.ReplaceAll(unix, []byte("\n"), []byte("\r\n")))
}

// is names the content as Git names a blob.
func (e entry) is(content []byte) bool {
	sum := sha1.New()
	if len(e.object) == hex.EncodedLen(sha256.Size) {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", len(content))
	sum.Write(content)
	return hex.EncodeToString(sum.Sum(nil)) == e.object
}
