// Package helm loads Helm charts from the repository and renders them in-process.
package helm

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

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/wavegen-dev/wavegen/internal/compile/manifest/helm/values"
	"github.com/wavegen-dev/wavegen/internal/memo"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// Chart is a loaded chart. It is never changed, so one serves every render.
type Chart struct {
	Dir    string // in the repository
	Digest func() [sha256.Size]byte

	files   []File
	helm    *helmchart.Chart
	origins map[string]string // each added subchart's directory in the repository

	// What is worked out once, when first needed.
	parsed          memo.Table[parsedFile, memo.Result[trees]]
	noting          memo.Table[parsedFile, memo.Result[trees]]
	texts           memo.Table[*common.File, string]
	schemas         memo.Table[*byte, *schema]
	spelled         memo.Table[string, bool]
	lookupWords     func() []string
	keys            func() *values.Keys
	traits          func() traits
	helm3           func() (*helm3Chart, error)
	mayResolveApart func() bool
}

// Name is the name in Chart.yaml.
func (c *Chart) Name() string { return c.helm.Name() }

// Version is the version in Chart.yaml.
func (c *Chart) Version() string { return c.helm.Metadata.Version }

// IsUmbrella reports whether wavegen made the chart.
func (c *Chart) IsUmbrella() bool { return c.Dir == "" }

// Files are the files that Helm loads.
func (c *Chart) Files() []File { return c.files }

// Keys is what the chart knows of values.
func (c *Chart) Keys() *values.Keys { return c.keys() }

// Defaults is the chart's values.yaml. It must not be changed.
func (c *Chart) Defaults() map[string]any { return c.helm.Values }

// Load loads the chart in dir, which must hold its dependencies.
func Load(r *repo.Repo, dir string) (*Chart, error) {
	files, err := ReadChart(r, dir)
	if err != nil {
		return nil, err
	}
	return FromFiles(dir, files)
}

// ReadChart reads the files of the chart in dir as Helm would, but through the repository's confinement.
func ReadChart(r *repo.Repo, dir string) ([]File, error) {
	if isDir, err := r.IsDir(dir); err != nil {
		return nil, err
	} else if !isDir {
		return nil, fmt.Errorf("%s is a file, and a chart's path must be its directory", dir)
	}
	if _, err := r.IsDir(path.Join(dir, "Chart.yaml")); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a chart: it has no Chart.yaml", dir)
	}
	rules, err := ignoreRules(r, dir)
	if err != nil {
		return nil, err
	}
	return ReadFiles(r, dir, func(name string, isDir bool) bool { return rules.Ignore(name, entry{isDir: isDir}) })
}

// ReadFiles reads the files under dir, within the limits on a chart. skip may be nil.
func ReadFiles(r *repo.Repo, dir string, skip func(name string, isDir bool) bool) ([]File, error) {
	names, err := r.FilesWithBackups(dir, skip)
	if err != nil {
		return nil, err
	}
	files, left := make([]File, len(names)), newAllowance()
	for i, name := range names {
		content, err := r.Read(path.Join(dir, name))
		if err != nil {
			return nil, err
		}
		if err := left.spend(int64(len(content))); err != nil {
			return nil, fmt.Errorf("%s: %w", dir, err)
		}
		files[i] = File{Name: name, Data: content}
	}
	if err := left.spendNested(files, 0); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return files, nil
}

// FromFiles loads the chart that has these files in dir.
func FromFiles(dir string, files []File) (*Chart, error) {
	c, err := Subchart(dir, files)
	if err != nil {
		return nil, err
	}
	return c, c.installable()
}

// Subchart loads a chart that need not be installable by itself, as a library is not.
func Subchart(dir string, files []File) (*Chart, error) {
	c := &Chart{Dir: dir}
	var buffered []*archive.BufferedFile
	for _, file := range files {
		if path.Dir(file.Name) == "templates" && path.Base(file.Name)[0] == '.' { // Helm always ignores these
			continue
		}
		file.Data = bytes.TrimPrefix(file.Data, []byte("\uFEFF")) // as Helm does, which leaves line ends alone
		c.files, buffered = append(c.files, file), append(buffered, &archive.BufferedFile{Name: file.Name, Data: file.Data})
	}
	loaded, err := loader.LoadFiles(buffered)
	if err != nil {
		return nil, loadFailure(dir, err)
	}
	c.helm, c.Digest = clone(loaded), sync.OnceValue(c.hashFiles)
	c.traits = sync.OnceValue(func() traits { return chartTraits(c.helm) })
	c.helm3 = sync.OnceValues(func() (*helm3Chart, error) { return readAsHelm3(c.helm) })
	c.mayResolveApart = sync.OnceValue(func() bool { return mayResolveApart(c.helm) })
	c.lookupWords = sync.OnceValue(func() []string { return wordsNearLookup(loaded) })
	c.keys = sync.OnceValue(func() *values.Keys { return values.Learn(c.helm, c.parse) })
	return c, nil
}

func (c *Chart) hashFiles() [sha256.Size]byte {
	digest := sha256.New()
	for _, file := range c.files {
		_, _ = fmt.Fprintf(digest, "%q %d\n", file.Name, len(file.Data))
		digest.Write(file.Data)
	}
	return [sha256.Size]byte(digest.Sum(nil))
}

// WithSubcharts loads a chart that was put together. origins gives the directory that each subchart was copied from.
func WithSubcharts(dir string, files []File, origins map[string]string) (*Chart, error) {
	c, err := FromFiles(dir, files)
	if err == nil {
		c.origins = origins
	}
	return c, err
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
			failure.Hint = "give the dependency a repository, or put the chart there"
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
