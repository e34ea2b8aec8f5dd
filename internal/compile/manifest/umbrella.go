package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/wavegen-dev/wavegen/internal/compile/manifest/helm"
	"github.com/wavegen-dev/wavegen/internal/compile/tree"
	"github.com/wavegen-dev/wavegen/internal/data"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/kube"
	"github.com/wavegen-dev/wavegen/internal/repo"
	"github.com/wavegen-dev/wavegen/internal/source/chartlock"
	"github.com/wavegen-dev/wavegen/internal/yamlfile"
)

// umbrella is a generated chart. Its values are passed as a file, where a null works in Helm 3 and 4.
type umbrella struct {
	files  map[string][]byte
	loaded *helm.Chart // nil while a dependency is not vendored
	err    error
}

func (r *release) chartName() string {
	if r.loaded == nil {
		return path.Base(r.Chart.Chart)
	}
	return r.loaded.Name()
}

func (r *release) chartVersion() string {
	if r.loaded == nil {
		return r.Version
	}
	return r.loaded.Version()
}

// valuesKey is where the umbrella's values hold this chart's.
func (r *release) valuesKey() string { return cmp.Or(r.alias, r.chartName()) }

func (j *job) addUmbrella() {
	if !j.nameReleases() {
		return
	}
	skipCRDs := !slices.ContainsFunc(j.releases, func(r *release) bool { return !r.SkipCRDs })
	identity := j.service.Name
	for _, r := range j.releases {
		identity += fmt.Sprintf(" %q %#v %t", r.alias, r.Source(), r.SkipCRDs)
		if r.loaded != nil {
			identity += fmt.Sprintf(" %q", r.loaded.Dir)
		}
	}
	u := j.umbrellas.Get(identity, 0, func() *umbrella { return newUmbrella(j.service.Name, j.releases, skipCRDs) })
	j.bundle.Chart = &ChartSource{Generated: true, Release: j.service.Name, SkipCRDs: skipCRDs}
	j.bundle.ChartFiles, j.bundle.Values = u.files, j.umbrellaValues()
	if j.settleRelease(); j.dry {
		return
	}

	alone, failed := &helm.Rendered{}, false
	for _, r := range j.releases {
		if r.loaded == nil {
			continue
		}
		rendered := j.renderAlone(r)
		if failed = failed || rendered == nil; !failed {
			alone.Objects, alone.Garbles = append(alone.Objects, rendered.Objects...), append(alone.Garbles, rendered.Garbles...)
			alone.Again, alone.Existing = append(alone.Again, rendered.Again...), append(alone.Existing, rendered.Existing...)
			alone.Uses |= rendered.Uses
		}
	}
	switch {
	case failed:
	case u.err != nil:
		j.report(repo.Finding(u.err, j.service.Tree.At("charts")))
	case u.loaded == nil:
		j.rendered = alone
	default:
		j.renderWrapped(u.loaded, alone)
	}
}

// nameReleases gives an alias only where two charts have one name, as an alias renames objects.
func (j *job) nameReleases() bool {
	for _, r := range j.releases {
		if slices.ContainsFunc(j.releases, func(other *release) bool { return other != r && other.chartName() == r.chartName() }) {
			r.alias = r.Key
		}
	}
	before := len(j.findings)
	for i, r := range j.releases {
		for _, other := range j.releases[:i] {
			sameName := other.chartName() == r.chartName() && other.chartVersion() == r.chartVersion()
			switch {
			case other.valuesKey() == r.valuesKey():
				j.report(finding.Errorf(finding.InvalidDefinition, r.Tree.Pos, "the charts %q and %q would both be named %q in the umbrella", other.Key, r.Key, r.valuesKey()).
					WithHint("give one another key"))
			case sameName && (other.SkipCRDs != r.SkipCRDs || (r.loaded != nil && other.loaded != nil && other.loaded.Digest() != r.loaded.Digest())):
				j.report(finding.Errorf(finding.InvalidDefinition, r.Tree.Pos, "the charts %q and %q differ in their files or in skipCRDs, but Helm sees both as %s %s", other.Key, r.Key, r.chartName(), r.chartVersion()).
					WithHint("make one a service of its own"))
			}
		}
		if r.loaded == nil && r.SkipCRDs && slices.ContainsFunc(j.releases, func(other *release) bool { return !other.SkipCRDs }) {
			j.report(finding.Errorf(finding.InvalidDefinition, r.Tree.At("skipCRDs"), "only a vendored chart can skip its CRDs while others keep theirs").WithHint("run `wavegen vendor`"))
		}
	}
	return len(j.findings) == before
}

func (j *job) umbrellaValues() *data.Node {
	values := data.NewMap(j.service.Tree.At("charts"))
	for _, r := range j.releases {
		values.Fields[r.valuesKey()] = r.values
		if tags := r.values.Get("tags"); tags.Is(data.Map) { // Helm reads tags at the very top only
			values.Fields["tags"] = data.Merge(values.Fields["tags"], tags, data.AllNulls)
		}
	}
	return values
}

var crdFile = regexp.MustCompile(`^(charts/[^/]+/)*crds/`)

func newUmbrella(service string, releases []*release, skipAllCRDs bool) *umbrella {
	u, origins, complete := &umbrella{files: map[string][]byte{}}, map[string]string{}, true
	var dependencies []any
	for _, r := range releases {
		dependency := yamlfile.Ordered{{Key: "name", Value: r.chartName()}, {Key: "version", Value: r.chartVersion()}}
		if r.alias != "" {
			dependency = append(dependency, yamlfile.Field{Key: "alias", Value: r.alias})
		}
		if r.loaded == nil {
			address := r.Source().Canonical().Address
			if dir := path.Dir(r.Chart.Chart); dir != "." {
				address += "/" + dir
			}
			dependencies, complete = append(dependencies, append(dependency, yamlfile.Field{Key: "repository", Value: address})), false
			continue
		}
		dependencies, origins[r.valuesKey()] = append(dependencies, dependency), r.loaded.Dir
		dir := r.chartName()
		if slices.ContainsFunc(releases, func(other *release) bool { return other.chartName() == dir && other.chartVersion() != r.chartVersion() }) {
			dir += "-" + r.chartVersion()
		}
		for _, file := range r.loaded.Files() {
			if !chartlock.SteersGit(file.Name) && (skipAllCRDs || !r.SkipCRDs || !crdFile.MatchString(file.Name)) {
				u.files[path.Join("charts", dir, file.Name)] = file.Data
			}
		}
	}
	u.files["Chart.yaml"] = yamlfile.Marshal(tree.Header("services/"+service), yamlfile.Ordered{
		{Key: "apiVersion", Value: "v2"}, {Key: "name", Value: service}, {Key: "version", Value: "0.0.0"}, {Key: "dependencies", Value: dependencies},
	})
	if complete {
		var files []helm.File
		for _, name := range slices.Sorted(maps.Keys(u.files)) {
			files = append(files, helm.File{Name: name, Data: u.files[name]})
		}
		u.loaded, u.err = helm.WithSubcharts("", files, origins)
	}
	return u
}

const ownService = "to get the chart's own objects, make it a service of its own, with helm"

func (j *job) renderWrapped(loaded *helm.Chart, alone *helm.Rendered) {
	wrapped := j.render(loaded, j.release.Release)
	for _, v := range wrapped.Violations {
		f := violation(j.release.Values, v)
		f.Code, f.Message, f.Hint = finding.ChartError, "in an umbrella, "+f.Message, ownService
		j.report(f)
	}
	if len(wrapped.Violations) > 0 {
		return
	}
	if wrapped.Failure != nil {
		failure := *wrapped.Failure
		failure.Hint = "the chart renders alone, but not in an umbrella; " + ownService
		j.reportChart(j.service.Tree.Get("charts"), &failure)
		return
	}
	j.rendered = wrapped
	differences := map[*release][]string{}
	note := func(o *kube.Object, how string) {
		if o.Phase() != kube.Never {
			differences[j.releaseOf(o)] = append(differences[j.releaseOf(o)], o.String()+" "+how)
		}
	}
	for _, d := range without(helm.Compare(alone.Objects, wrapped.Objects), helm.Compare(alone.Objects, alone.Again)) {
		if d.Gone {
			note(d.Object, "is missing")
		} else {
			note(d.Object, "differs in "+fieldList(d.Paths))
		}
	}
	for _, d := range without(helm.Compare(wrapped.Objects, alone.Objects), helm.Compare(wrapped.Objects, wrapped.Again)) {
		if d.Gone {
			note(d.Object, "is added")
		}
	}
	for _, r := range j.releases {
		if found := differences[r]; len(found) > 0 {
			j.report(finding.Warnf(finding.UmbrellaDifference, r.Tree.Pos, "the chart %s gives other objects in the umbrella than alone: %s", r.Key, firstFew(found)).
				WithHint(ownService))
		}
	}
}
