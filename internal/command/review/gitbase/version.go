package gitbase

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavegen-dev/wavegen/internal/compile/config"
	"github.com/wavegen-dev/wavegen/internal/compile/tree"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// Version is the repository as a commit has it, less the clusters' output.
type Version struct {
	Repo *repo.Repo
	// HasLinks says that some file is a symbolic link, so that one path may stand for another.
	HasLinks bool
	// MovedFrom is where the commit has the repository, if the work tree has it elsewhere.
	MovedFrom string

	commit  *Commit
	files   map[string]repo.Stored
	readers []*blobReader
}

// entry is a line of `git ls-tree`.
type entry struct{ mode, object, path string }

const (
	linkMode      = "120000"
	submoduleMode = "160000"
)

// Open lists the commit's files. Git is asked for the content only of those that are read, and that differ in the work tree.
func (c *Commit) Open(ctx context.Context, workTree *repo.Repo) (*Version, error) {
	entries, err := c.git.list(ctx, c.Hash)
	if err != nil {
		return nil, err
	}
	top := filepath.Join(c.git.dir, strings.Repeat("../", strings.Count(c.prefix, "/")))
	v := &Version{commit: c, files: map[string]repo.Stored{}}
	prefix := formerPrefix(entries, top, c.prefix)
	if prefix != c.prefix {
		v.MovedFrom = path.Clean(prefix)
	}
	v.add(ctx, c.git, "", definitions(entries, prefix))
	v.Repo = workTree.Version(c.Hash, v.files)
	return v, ctx.Err()
}

// add leaves a submodule out if its commit is not at hand. A service that needs it then fails to render, and says which file it lacks.
func (v *Version) add(ctx context.Context, g git, under string, entries []entry) {
	reader := &blobReader{cmd: g.command(ctx, "cat-file", "--batch")}
	v.readers = append(v.readers, reader)
	for _, e := range entries {
		if e.mode == submoduleMode {
			sub := git{filepath.Join(g.dir, e.path)}
			inside, _ := sub.list(ctx, e.object)
			v.add(ctx, sub, under+e.path+"/", inside)
		} else if filepath.IsLocal(e.path) && path.Clean(e.path) == e.path { // Git would check out no other
			e.path = under + e.path
			v.files[e.path], v.HasLinks = stored{e, reader}, v.HasLinks || e.mode == linkMode
		}
	}
}

// Close fails if a file could not be read. What was made of the version is then unsound.
func (v *Version) Close() error {
	var err error
	for _, reader := range v.readers {
		err = errors.Join(err, reader.close())
	}
	if err != nil {
		return fmt.Errorf("cannot read the base %s: %w", v.commit, err)
	}
	return nil
}

type stored struct {
	entry
	reader *blobReader
}

func (s stored) IsLink() bool           { return s.mode == linkMode }
func (s stored) Is(content []byte) bool { return s.is(content) }
func (s stored) Read() ([]byte, error)  { return s.reader.read(s.entry) }

func (g git) list(ctx context.Context, commit string) ([]entry, error) {
	return g.entries(ctx, "--full-tree", commit)
}

func (g git) entries(ctx context.Context, args ...string) ([]entry, error) {
	records, err := g.records(ctx, append([]string{"ls-tree", "-r", "-z"}, args...)...)
	entries := make([]entry, 0, len(records))
	for _, record := range records {
		meta, name, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(meta); len(fields) == 3 {
			entries = append(entries, entry{fields[0], fields[2], name})
		}
	}
	return entries, err
}

// formerPrefix follows a repository that the change moves to another directory: the commit has
// nothing at its place, and exactly one that is gone from the work tree.
func formerPrefix(entries []entry, top, prefix string) string {
	gone := map[string]bool{}
	for _, e := range entries {
		if strings.HasPrefix(e.path, prefix+config.ClustersDir+"/") {
			return prefix
		}
		if output, ok := strings.CutSuffix(e.path, "/"+tree.RootFile); ok {
			if at, name := path.Split(path.Dir(output)); name == tree.Dir {
				_, err := os.Stat(filepath.Join(top, at, config.ClustersDir))
				gone[at] = err != nil
			}
		}
	}
	var candidates []string
	for at, isGone := range gone {
		if isGone {
			candidates = append(candidates, at)
		}
	}
	if len(candidates) == 1 {
		return candidates[0]
	}
	return prefix
}

// definitions keeps the entries under prefix, by their paths below it, and drops generated clusters.
func definitions(entries []entry, prefix string) []entry {
	var kept []entry
	generated := map[string]bool{}
	for _, e := range entries {
		if name, ok := strings.CutPrefix(e.path, prefix); ok {
			kept = append(kept, entry{e.mode, e.object, name})
			if output, ok := strings.CutSuffix(name, "/"+tree.RootFile); ok && path.Dir(output) == tree.Dir {
				generated[path.Base(output)] = true
			}
		}
	}
	return slices.DeleteFunc(kept, func(e entry) bool {
		rest, ok := strings.CutPrefix(e.path, tree.Dir+"/")
		cluster, _, _ := strings.Cut(rest, "/")
		return ok && generated[cluster]
	})
}
