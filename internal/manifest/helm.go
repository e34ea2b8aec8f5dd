package manifest

import (
	"errors"

	"github.com/wavegen-dev/wavegen/internal/chart"
	"github.com/wavegen-dev/wavegen/internal/config"
	"github.com/wavegen-dev/wavegen/internal/data"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/memo"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// addCharts delivers one chart as it is, with no wrapper: wrapping changes some charts.
func (j *job) addCharts() {
	if len(j.service.Charts) == 0 {
		return
	}
	c := j.service.Charts[0]
	values, valuesOK := j.values(c)
	j.bundle.Values = values
	j.bundle.Chart = &ChartSource{Release: c.Release, SkipCRDs: c.SkipCRDs}
	if c.Path == "" {
		j.bundle.Chart.Repo, j.bundle.Chart.Name, j.bundle.Chart.Version = c.Repo, c.Chart, c.Version
		j.bundle.Uninspected = true
		j.report(finding.Warnf(finding.NotInspected, c.Tree.At("chart"), "the chart %s %s is not vendored, so its values and objects are not checked", c.Chart, c.Version).
			WithHint("run `wavegen vendor`; until then only dependsOn and provides order it"))
		return
	}
	loaded := j.loadChart(c)
	if loaded == nil || !valuesOK {
		return
	}
	j.bundle.Chart.Path = loaded.Dir
	rendered := j.renderer.Render(loaded, chart.Release{
		Name: c.Release, Namespace: j.service.Namespace, Values: values, SkipCRDs: c.SkipCRDs, Capabilities: j.capabilities,
	})
	j.bundle.FromChart, j.bundle.Answers = rendered.Objects, rendered.Answers
	if rendered.Failure != nil {
		j.reportChart(c, rendered.Failure)
		return
	}
	j.guardUnstable(rendered, c.Tree.Pos)
}

func (j *job) loadChart(c config.Chart) *chart.Chart {
	dir, ok := j.input(c.Tree.Get("path"))
	if !ok {
		return nil
	}
	loaded, err := memo.Try(&j.charts, dir, 0, func() (*chart.Chart, error) { return chart.Load(j.repo, dir) })
	if failure, ok := errors.AsType[*chart.Failure](err); ok {
		j.reportChart(c, failure)
		return nil
	} else if err != nil {
		j.report(repo.Finding(err, c.Tree.At("path")))
		return nil
	}
	return loaded
}

func (j *job) reportChart(c config.Chart, failure *chart.Failure) {
	f := finding.Errorf(finding.ChartError, failure.Pos, "Helm failed: %s", failure.Message).WithHint(failure.Hint)
	if !j.repo.Exists(f.Pos.File) || f.Pos.File == "" { // as for a subchart in an archive
		f.Pos = c.Tree.Pos
	} else if f.Hint == "" {
		f.Hint = "the chart's values are set at " + c.Tree.At("values").String()
	}
	j.report(f)
}

// values merges a chart's values files, in order, and then its values.
func (j *job) values(c config.Chart) (*data.Node, bool) {
	values, before := data.NewMap(c.Tree.At("values")), len(j.findings)
	for _, written := range c.Tree.Get("valuesFiles").Elements() {
		file, ok := j.input(written)
		if !ok {
			continue
		}
		documents, err := j.readYAML(file)
		if err != nil {
			j.report(repo.Finding(err, written.Pos))
		}
		for _, document := range documents {
			if document.Kind != data.Map {
				j.report(finding.Errorf(finding.InvalidDefinition, document.Pos, "a values file must be a map of keys to values"))
				continue
			}
			values = data.Merge(values, document, data.AllNulls)
		}
	}
	return data.Merge(values, c.Tree.Get("values"), data.AllNulls), len(j.findings) == before
}
