package gitbase

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
)

// Commit is the commit that a change is compared with.
type Commit struct {
	Ref  string `json:"ref"` // as the user wrote it
	Hash string `json:"commit"`
	// Forked says that Ref has moved on, and Hash is where the work tree's history left it.
	Forked bool `json:"mergeBase"`

	git    git
	prefix string // of the wavegen repository in the work tree
}

// Short is the start of the hash.
func (c *Commit) Short() string { return c.Hash[:8] }

func (c *Commit) String() string {
	switch {
	case c.Forked:
		return fmt.Sprintf("%s (the merge base with %s)", c.Short(), c.Ref)
	case strings.HasPrefix(c.Hash, c.Ref):
		return c.Short()
	}
	return fmt.Sprintf("%s (%s)", c.Ref, c.Short())
}

const deepen = "run `git fetch --unshallow`; in CI, set `fetch-depth: 0` on GitHub or `GIT_DEPTH: 0` on GitLab"

// Resolve finds the base for the repository at root. Unless exact is set, that is the merge base of
// ref and HEAD: what ref has gained since would otherwise count as removed.
func Resolve(ctx context.Context, root, ref string, exact bool) (*Commit, error) {
	c := &Commit{Ref: ref, git: git{root}}
	if strings.TrimSpace(ref) == "" {
		return nil, errors.New("--base is empty; name a branch, tag or commit")
	}
	state, err := c.git.output(ctx, "rev-parse", "--is-shallow-repository", "--show-prefix")
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("cannot read the base %q: the git program is not on PATH", ref)
	case err != nil && strings.Contains(err.Error(), "not a git repository"):
		return nil, fmt.Errorf("cannot read the base %q: %s is not in a Git repository", ref, root)
	case err != nil:
		return nil, fmt.Errorf("cannot read the base %q: %w", ref, err)
	}
	shallow, prefix, _ := strings.Cut(state, "\n")
	c.prefix = prefix
	head := c.lookUp(ctx, "HEAD")
	switch c.Hash = c.lookUp(ctx, ref); {
	case c.Hash == "" && c.lookUp(ctx, "origin/"+ref) != "":
		return nil, fmt.Errorf("there is no commit %q; did you mean %q?", ref, "origin/"+ref)
	case c.Hash == "" && shallow == "true":
		return nil, fmt.Errorf("this shallow clone lacks the base %q; %s", ref, deepen)
	case c.Hash == "" && head == "":
		return nil, fmt.Errorf("there is no commit %q: nothing is committed on this branch yet", ref)
	case c.Hash == "":
		return nil, fmt.Errorf("there is no commit %q; check its spelling, or fetch it", ref)
	case exact || head == "" || head == c.Hash:
		return c, nil
	}
	args := []string{"merge-base", c.Hash, head}
	if merging := c.lookUp(ctx, "MERGE_HEAD"); merging != "" {
		args = append(args, merging)
	}
	fork, err := c.git.output(ctx, args...)
	switch {
	case err != nil && shallow == "true":
		return nil, fmt.Errorf("this shallow clone lacks the merge base of %q and HEAD; %s; or use --exact-base", ref, deepen)
	case err != nil:
		return nil, fmt.Errorf("%q and HEAD have no commit in common; --exact-base compares with %q itself", ref, ref)
	}
	c.Hash, c.Forked = fork, fork != c.Hash
	return c, nil
}

// lookUp returns the hash of a commit, or "".
func (c *Commit) lookUp(ctx context.Context, ref string) string {
	if strings.HasPrefix(ref, "-") || strings.HasPrefix(ref, "^") {
		return ""
	}
	hash, err := c.git.output(ctx, "rev-parse", "--quiet", "--verify", ref+"^{commit}")
	if err != nil {
		return ""
	}
	return hash
}

// Changed lists the files of the repository that may differ from the commit. It may list more.
func (c *Commit) Changed(ctx context.Context) ([]string, error) {
	// --name-only would list each file that has only been touched, as all have in a copied work tree.
	tracked, err := c.git.records(ctx, "diff-index", "-z", "--numstat", "--relative", c.Hash, "--")
	if err != nil {
		return nil, err
	}
	for i, record := range tracked {
		fields := strings.SplitN(record, "\t", 3)
		tracked[i] = fields[len(fields)-1]
	}
	untracked, err := c.git.records(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	return append(tracked, untracked...), err
}
