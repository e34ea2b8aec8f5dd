package manifest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavegen-dev/wavegen/internal/chart"
	"github.com/wavegen-dev/wavegen/internal/data"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/kube"
)

const lastingFix = "set the value, or give the chart an existing Secret, from an ExternalSecret or cert-manager"

// guardUnstable tells Argo CD to leave alone the fields that each render would change.
func (j *job) guardUnstable(rendered *chart.Rendered, at finding.Pos) {
	if rendered.Uses == 0 {
		return
	}
	warn := func(hint, format string, args ...any) {
		j.report(finding.Warnf(finding.UnstableOutput, at, format, args...).WithHint(hint))
	}
	varying := chart.Compare(rendered.Objects, rendered.Again)
	for _, d := range varying {
		switch o := d.Object; {
		case o.Phase() == kube.Never, o.IsHook() && !o.Is("", "Secret"): // a hook is made anew in any case
		case d.Gone:
			warn("look for a value that fixes its name", "the name of a %s from %s depends on %s, so each sync replaces the object", o.Kind, o.Pos.File, causes(rendered.Uses))
		case o.IsHook():
			warn(lastingFix, "the hook %s gets a new %s on each sync, and Argo CD cannot keep a hook's fields", o, fieldList(d.Paths))
		default:
			j.ignore(o, d.Paths)
			warn("Argo CD is told to keep what the cluster has, so it will not renew or add such a field; the lasting fix: "+lastingFix,
				"%s differs on each render in %s, through %s", o, fieldList(d.Paths), causes(rendered.Uses))
		}
	}
	for _, d := range lookedUp(rendered.Objects, rendered.Existing, varying) {
		if d.Gone {
			warn("look for a value that decides it", "whether the chart renders %s depends on lookup, which finds nothing under Argo CD", d.Object)
			continue
		}
		j.ignore(d.Object, d.Paths)
		warn("Argo CD is told to keep what the cluster has, so a later change to it is not applied; the lasting fix: "+lastingFix,
			"%s takes %s from lookup, which finds nothing under Argo CD", d.Object, fieldList(d.Paths))
	}
}

// lookedUp gives the fields that depend on lookup alone, of the objects that Argo CD tracks.
func lookedUp(objects, existing []*kube.Object, varying []chart.Difference) []chart.Difference {
	var found []chart.Difference
	for _, d := range chart.Compare(objects, existing) {
		var known chart.Difference
		if i := slices.IndexFunc(varying, func(v chart.Difference) bool { return v.Object == d.Object }); i >= 0 {
			known = varying[i]
		}
		d.Paths = slices.DeleteFunc(d.Paths, func(path []string) bool {
			return d.Object.Get(path...) == nil || slices.ContainsFunc(known.Paths, func(p []string) bool { return slices.Equal(p, path) })
		})
		if !d.Object.IsHook() && (len(d.Paths) > 0 || (d.Gone && known.Object == nil)) {
			found = append(found, d)
		}
	}
	return found
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func (j *job) ignore(o *kube.Object, paths [][]string) {
	id := o.ID(j.service.Namespace)
	i := slices.IndexFunc(j.bundle.Unstable, func(u Unstable) bool { return u.ID == id })
	if i < 0 {
		i, j.bundle.Unstable = len(j.bundle.Unstable), append(j.bundle.Unstable, Unstable{ID: id})
	}
	pointers := j.bundle.Unstable[i].Pointers
	for _, path := range paths {
		var pointer strings.Builder
		for _, key := range path {
			pointer.WriteString("/" + pointerEscapes.Replace(key))
		}
		pointers = append(pointers, pointer.String())
		// The API server moves stringData to data.
		if key, ok := strings.CutPrefix(pointer.String(), "/stringData"); ok && o.Is("", "Secret") {
			pointers = append(pointers, "/data"+key)
		}
	}
	slices.Sort(pointers)
	j.bundle.Unstable[i].Pointers = slices.Compact(pointers)
}

func fieldList(paths [][]string) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = data.FormatPath(path)
	}
	return finding.Some(names, 4)
}

func causes(uses chart.Cause) string {
	const random, clock = "random numbers or generated keys", "the clock"
	switch uses &^ chart.Lookup {
	case chart.Random:
		return random
	case chart.Clock:
		return clock
	}
	return fmt.Sprintf("%s, or %s", random, clock)
}
