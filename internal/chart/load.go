// Package chart loads Helm charts from the repository and renders them in-process.
package chart

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/wavegen-dev/wavegen/internal/limit"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// Chart is a loaded chart. It is never changed, so one serves every render.
type Chart struct {
	Dir    string // in the repository
	Digest [sha256.Size]byte

	helm        *helmchart.Chart
	listsAPIs   bool
	lookupWords func() []string
}

// Name is the name in Chart.yaml.
func (c *Chart) Name() string { return c.helm.Name() }

// Load reads the chart in dir as Helm would, but through the repository's confinement.
func Load(r *repo.Repo, dir string) (*Chart, error) {
	if isDir, err := r.IsDir(dir); err != nil {
		return nil, err
	} else if !isDir {
		return nil, fmt.Errorf("%s is a file, and a chart's path must be its directory", dir)
	}
	if _, err := r.IsDir(path.Join(dir, "Chart.yaml")); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a chart: it has no Chart.yaml", dir)
	}
	files, err := readFiles(r, dir)
	if err != nil {
		return nil, err
	}
	digest := sha256.New()
	for _, file := range files {
		_, _ = fmt.Fprintf(digest, "%q %d\n", file.Name, len(file.Data))
		digest.Write(file.Data)
	}
	loaded, err := loader.LoadFiles(files)
	if err != nil {
		return nil, loadFailure(dir, err)
	}
	c := &Chart{Dir: dir, Digest: [sha256.Size]byte(digest.Sum(nil)), helm: loaded, listsAPIs: listsAPIs(loaded)}
	c.lookupWords = sync.OnceValue(func() []string { return wordsNearLookup(loaded) })
	return c, c.installable()
}

func readFiles(r *repo.Repo, dir string) ([]*archive.BufferedFile, error) {
	rules, err := ignoreRules(r, dir)
	if err != nil {
		return nil, err
	}
	names, err := r.Files(dir, func(name string, isDir bool) bool { return rules.Ignore(name, entry{isDir: isDir}) })
	if err != nil {
		return nil, err
	}
	var files []*archive.BufferedFile
	size := 0
	for _, name := range names {
		content, err := r.Read(path.Join(dir, name))
		if err != nil {
			return nil, err
		}
		if size += len(content); size > limit.ChartSize {
			return nil, limit.Exceeded("the chart %s is larger than the limit of %d MiB", dir, limit.ChartSize>>20)
		}
		files = append(files, &archive.BufferedFile{Name: name, Data: repo.UnixLineEnds(bytes.TrimPrefix(content, []byte("\uFEFF")))})
	}
	return files, nil
}

func ignoreRules(r *repo.Repo, dir string) (*ignore.Rules, error) {
	text, err := r.ReadText(path.Join(dir, ignore.HelmIgnore))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	rules, err := ignore.Parse(bytes.NewReader(text))
	if err != nil {
		return nil, fileFailure(path.Join(dir, ignore.HelmIgnore), 0, err.Error())
	}
	rules.AddDefaults()
	return rules, nil
}

// entry tells Helm's ignore rules the one thing that they ask about a file.
type entry struct {
	fs.FileInfo
	isDir bool
}

func (e entry) IsDir() bool { return e.isDir }

// installable makes the checks that `helm template` makes before it renders.
func (c *Chart) installable() error {
	if c.helm.Metadata.Type == "library" {
		return fileFailure(path.Join(c.Dir, "Chart.yaml"), 0, "a library chart cannot be installed")
	}
	for _, wanted := range c.helm.Metadata.Dependencies {
		if !slices.ContainsFunc(c.helm.Dependencies(), func(have *helmchart.Chart) bool { return have.Name() == wanted.Name }) {
			failure := fileFailure(path.Join(c.Dir, "Chart.yaml"), 0, fmt.Sprintf("the dependency %q is not in the chart's charts/ directory", wanted.Name))
			failure.Hint = "run `helm dependency build` there, and commit the result"
			return failure
		}
	}
	return nil
}

// clone copies what Helm changes while it resolves dependencies: a subchart that one render
// disables would otherwise stay missing.
func clone(c *helmchart.Chart) *helmchart.Chart {
	copied, metadata := *c, *c.Metadata
	copied.Metadata, metadata.Dependencies = &metadata, nil
	for _, dependency := range c.Metadata.Dependencies {
		d := *dependency
		metadata.Dependencies = append(metadata.Dependencies, &d)
	}
	var subcharts []*helmchart.Chart
	for _, sub := range c.Dependencies() {
		subcharts = append(subcharts, clone(sub))
	}
	// Helm's loader gathers subcharts in a map.
	slices.SortStableFunc(subcharts, func(a, b *helmchart.Chart) int { return strings.Compare(a.Name(), b.Name()) })
	copied.SetDependencies(subcharts...)
	return &copied
}
