package repo

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wavegen-dev/wavegen/internal/limit"
)

// disk is the store under an absolute directory.
type disk string

func (d disk) at(name string) string { return filepath.Join(string(d), name) }

func (d disk) resolve(name string) (node, error) {
	info, err := os.Lstat(d.at(name))
	if err == nil && info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
		if name, err = d.follow(name); err != nil {
			return node{}, err
		}
		info, err = os.Stat(d.at(name))
	}
	if err != nil {
		return node{}, Cause(err)
	}
	return node{name, info.Mode(), info.Size()}, nil
}

func (d disk) follow(link string) (string, error) {
	target, err := filepath.EvalSymlinks(d.at(link))
	if err != nil {
		return "", brokenLink(Cause(err))
	}
	inside, err := filepath.Rel(string(d), target)
	if err != nil || !filepath.IsLocal(inside) {
		return "", errLinkEscapes
	}
	return filepath.ToSlash(inside), nil
}

var errLinkEscapes = fmt.Errorf("a symbolic link %w", ErrEscape)

func brokenLink(cause error) error { return fmt.Errorf("broken symbolic link: %w", cause) }

func (d disk) list(dir string) ([]child, error) {
	entries, err := os.ReadDir(d.at(dir))
	children := make([]child, len(entries))
	for i, e := range entries {
		children[i] = child{e.Name(), e.Type()}
	}
	return children, Cause(err)
}

func (d disk) read(file node) (*blob, error) {
	if file.size > limit.FileSize {
		return nil, errTooLarge
	}
	content, err := os.ReadFile(d.at(file.path))
	return newBlob(content), Cause(err)
}
