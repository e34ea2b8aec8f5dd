package chart

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/wavegen-dev/wavegen/internal/data"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/kube"
	"github.com/wavegen-dev/wavegen/internal/memo"
)

// Release is everything that a render depends on, besides the chart.
type Release struct {
	Name         string
	Namespace    string
	Values       *data.Node
	SkipCRDs     bool
	Capabilities Capabilities
}

// Rendered is the outcome of a render. It is shared, so it is never changed.
type Rendered struct {
	Objects []*kube.Object // what `helm template --include-crds` gives
	Answers Answers        // set even when the render failed, which other answers may mend
	Failure *Failure

	Uses     Cause          // what the templates reached for
	Again    []*kube.Object // with other random numbers at another time; Objects, if that cannot matter
	Existing []*kube.Object // when `lookup` finds something; Objects, if that cannot matter or is unknown
}

// Renderer renders identical inputs once, and parses identical documents once.
type Renderer struct {
	renders   memo.Table[renderKey, *variants]
	documents memo.Table[document, memo.Result[[]*kube.Object]]
}

// NewRenderer returns a Renderer that is safe for concurrent use.
func NewRenderer() *Renderer {
	r := &Renderer{}
	r.renders.Budget = 512
	r.documents.Budget = 64 << 20
	return r
}

type renderKey struct {
	chart           *Chart
	name, namespace string
	values          string
	skipCRDs        bool
	version         kube.Version
}

// variants are the renders of one key, which differ in the answers that they got.
type variants struct {
	sync.Mutex
	all []*Rendered
}

type document struct{ file, text string }

// Render gives the chart's objects for a release.
func (r *Renderer) Render(c *Chart, release Release) *Rendered {
	values, _ := release.Values.MarshalJSON()
	key := renderKey{c, release.Name, release.Namespace, string(values), release.SkipCRDs, release.Capabilities.Version}
	known := r.renders.Get(key, 1, func() *variants { return &variants{} })
	known.Lock()
	defer known.Unlock()
	for _, rendered := range known.all {
		if rendered.Answers.HoldFor(release.Capabilities) {
			return rendered
		}
	}
	rendered := r.render(c, release)
	known.all = append(known.all, rendered)
	return rendered
}

func (r *Renderer) render(c *Chart, release Release) *Rendered {
	rendered := &Rendered{Answers: Answers{}}
	in := func(w *world) ([]*kube.Object, *Failure) {
		w.release = release.Namespace + "/" + release.Name
		files, failure := c.execute(release, rendered.Answers, w)
		if failure != nil {
			return nil, failure
		}
		return r.parse(c, files)
	}
	first := &world{}
	if rendered.Objects, rendered.Failure = in(first); rendered.Failure != nil {
		return rendered
	}
	rendered.Uses, rendered.Again, rendered.Existing = first.used, rendered.Objects, rendered.Objects
	if first.used&(Random|Clock) != 0 {
		rendered.Again, rendered.Failure = in(&world{shifted: true})
	}
	if first.used&Lookup != 0 {
		// The objects that it finds are guesses, so a failure says nothing about the chart.
		if objects, failure := in(&world{existing: c.existing(rendered.Objects, release)}); failure == nil {
			rendered.Existing = objects
		}
	}
	return rendered
}

// execute returns the text of each template and CRD file, by Helm's name for it.
func (c *Chart) execute(release Release, answers Answers, w *world) (map[string]string, *Failure) {
	if wanted := c.helm.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, release.Capabilities.Version.Full()) {
		return nil, &Failure{Message: fmt.Sprintf("the chart needs Kubernetes %s, and the cluster has %s", wanted, release.Capabilities.Version)}
	}
	chart, values := clone(c.helm), helmValues(release.Values)
	if err := chartutil.ProcessDependencies(chart, values); err != nil {
		return nil, &Failure{Message: err.Error()}
	}
	options := common.ReleaseOptions{Name: release.Name, Namespace: release.Namespace, Revision: 1, IsInstall: true}
	// Helm's own schema validation follows $refs to the network and the disk.
	top, err := commonutil.ToRenderValuesWithSchemaValidation(chart, values, options, nil, true)
	if err != nil {
		return nil, &Failure{Message: err.Error()}
	}
	capabilities, stop := release.Capabilities.record(answers)
	defer stop()
	top["Capabilities"] = capabilities
	if c.listsAPIs {
		answers[release.Capabilities.wholeList()] = true
	}
	files, err := engine.Engine{CustomTemplateFuncs: w.functions()}.RenderWithContext(context.Background(), chart, top)
	if err != nil {
		return nil, c.renderFailure(err)
	}
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	if !release.SkipCRDs {
		addCRDs(chart, files)
	}
	return files, nil
}

func addCRDs(chart *helmchart.Chart, files map[string]string) {
	for _, crd := range chart.CRDObjects() {
		files[strings.ReplaceAll(crd.Filename, `\`, "/")] = string(crd.File.Data)
	}
}

// helmValues gives values as Helm reads them from a file, where every number is a float.
func helmValues(values *data.Node) map[string]any {
	converted, _ := values.Convert(func(digits string) any {
		f, _ := strconv.ParseFloat(digits, 64)
		return f
	}).(map[string]any)
	if converted == nil {
		return map[string]any{}
	}
	return converted
}

func (r *Renderer) parse(c *Chart, files map[string]string) ([]*kube.Object, *Failure) {
	var objects []*kube.Object
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file := c.fileOf(name)
		for text := range kube.Documents(files[name]) {
			parsed, err := memo.Try(&r.documents, document{file, text}, len(text), func() ([]*kube.Object, error) {
				return kube.Parse(text, finding.Pos{File: file})
			})
			if err != nil {
				return nil, outputFailure(file, name, err)
			}
			objects = append(objects, parsed...)
		}
	}
	return objects, nil
}

var outputLine = regexp.MustCompile(`line (\d+): `)

func outputFailure(file, template string, err error) *Failure {
	return fileFailure(file, 0, fmt.Sprintf("in the output of %s: %s", template, outputLine.ReplaceAllString(err.Error(), "output line $1: ")))
}
