package main

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/wavegen-dev/wavegen/internal/command/review/diff"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/kube"
)

// TestUpgradeMatchesHelm replaces one version of a real chart with another. The diff must list
// exactly the objects that differ between two runs of `helm template`. WAVEGEN_UPGRADE names the two
// chart directories, as PATH would, and WAVEGEN_UPGRADE_VALUES may hold values as YAML.
func TestUpgradeMatchesHelm(t *testing.T) {
	charts := filepath.SplitList(os.Getenv("WAVEGEN_UPGRADE"))
	if len(charts) != 2 {
		t.Skip("WAVEGEN_UPGRADE does not name two versions of a real chart")
	}
	need(t, "helm")
	c := newCheckout(t, 0)
	c.write("services/app/values.yaml", os.Getenv("WAVEGEN_UPGRADE_VALUES"))
	c.write("services/app/service.cue", "package service\n\nservice: helm: {path: \"chart\", valuesFiles: [\"values.yaml\"]}\n")
	before := c.install(charts[0])
	c.commit()
	after := c.install(charts[1])

	want := map[kube.ID]diff.Op{}
	for id := range before {
		want[id] = diff.Removed
	}
	for id, fields := range after {
		if before[id] == nil {
			want[id] = diff.Added
		} else if want[id] = diff.Changed; reflect.DeepEqual(before[id], fields) {
			delete(want, id)
		}
	}
	var report diff.Report
	if err := json.Unmarshal([]byte(c.must("wavegen", "diff", "--format", "json")), &report); err != nil {
		t.Fatal(err)
	}
	got, count := map[kube.ID]diff.Op{}, map[diff.Op]int{}
	for _, service := range report.Services {
		for _, o := range service.Objects {
			got[kube.ID{Group: o.Group, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}] = o.Change
			count[o.Change]++
		}
	}
	if len(want) == 0 || !maps.Equal(got, want) {
		t.Errorf("wavegen lists\n%v\nand Helm gives\n%v", got, want)
	}
	t.Logf("%d objects before, %d after: %v", len(before), len(after), count)
}

// install puts a chart in place, and returns the objects that Helm gives for it.
func (c checkout) install(chart string) map[kube.ID]map[string]any {
	dir := filepath.Join(c.dir, "services/app/chart")
	if err := os.RemoveAll(dir); err != nil {
		c.Fatal(err)
	}
	if err := os.CopyFS(dir, os.DirFS(chart)); err != nil {
		c.Fatal(err)
	}
	objects := map[kube.ID]map[string]any{}
	rendered := c.must("helm", "template", "app", dir, "-n", "app", "-f", "services/app/values.yaml", "--kube-version", "1.34.0", "--include-crds", "--skip-tests")
	for document := range kube.Documents(rendered) {
		parsed, err := kube.Parse(document, finding.Pos{})
		if err != nil {
			c.Fatal(err)
		}
		for _, o := range parsed {
			objects[o.ID("app")] = o.Fields
		}
	}
	return objects
}
