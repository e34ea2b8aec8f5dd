package main

import (
	"context"

	"github.com/wavegen-dev/wavegen/internal/command/review/gitbase"
	"github.com/wavegen-dev/wavegen/internal/compile"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// inputs is a repository whose reads are held against what Git ignores.
type inputs struct {
	*repo.Repo
	ignored *gitbase.Ignored
}

func watchInputs(ctx context.Context, r *repo.Repo) inputs {
	ignored := gitbase.FindIgnored(ctx, r.Root())
	return inputs{r.Frozen().Watched(ignored.Note), ignored}
}

// compileCommitted is compile with a warning for each input that Git ignores. That changes nothing in the output.
func (c *cli) compileCommitted(ctx context.Context, in inputs, options compile.Options) (*compile.Result, error) {
	compiled, err := c.compile(ctx, in.Repo, options)
	if err != nil {
		return nil, err
	}
	findings := in.ignored.Take()
	if len(findings) > 0 && c.cacheDir() != "" {
		// The cache also looks at files that were inputs once, so only a run without it can tell.
		options.Shared = nil // which would not read again what it has read
		if compiled, err = compile.Run(ctx, in.Repo, options); err != nil {
			return nil, err
		}
		findings = in.ignored.Take()
	}
	compiled.Findings = append(compiled.Findings, findings...)
	return compiled, nil
}
