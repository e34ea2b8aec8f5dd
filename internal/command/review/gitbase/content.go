package gitbase

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"strings"
)

// Contents returns a file as each of the commits has it, or nil where one has none.
func (h *History) Contents(ctx context.Context, commits []string, name string) ([][]byte, error) {
	var wanted strings.Builder
	for _, hash := range commits {
		wanted.WriteString(hash + ":" + h.prefix + name + "\n")
	}
	return h.git.blobs(ctx, wanted.String(), len(commits))
}

// Files returns the files under a directory, by their paths below it.
func (c *Commit) Files(ctx context.Context, dir string) (map[string][]byte, error) {
	listing, err := c.List(ctx, dir+"/")
	if err != nil {
		return nil, err
	}
	var wanted strings.Builder
	for _, e := range listing.entries {
		wanted.WriteString(e.object + "\n")
	}
	contents, err := c.git.blobs(ctx, wanted.String(), len(listing.entries))
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for i, e := range listing.entries {
		if contents[i] == nil || e.mode == linkMode {
			return nil, fmt.Errorf("%s of the commit %s is not a plain file that this clone has", e.path, c.Short())
		}
		files[strings.TrimPrefix(e.path, dir+"/")] = contents[i]
	}
	return files, nil
}

// blobs reads the objects that the lines name. One that is missing, or is no file, gives nil.
func (g git) blobs(ctx context.Context, lines string, count int) ([][]byte, error) {
	cmd := g.command(ctx, "cat-file", "--batch")
	cmd.Stdin = strings.NewReader(lines)
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	stream, contents := bufio.NewReader(bytes.NewReader(out)), make([][]byte, count)
	for i := range contents {
		content, kind, err := nextObject(stream)
		if err != nil {
			return nil, fmt.Errorf("git cat-file: %w", err)
		}
		if kind == "blob" {
			contents[i] = content
		}
	}
	return contents, nil
}
