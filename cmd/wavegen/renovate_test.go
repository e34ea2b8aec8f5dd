package main

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

const renovated = `
-- services/api/service.cue --
service: workload: {image: "registry.example.com:5000/api:1.0", sidecars: own: image: "\(#cluster.vars.registry)/own:1"}
service: images: "a.example.com/old": "a.example.com/new:2.0"
-- services/dns/service.cue --
service: helm: {
	version: "1.2.3" // the last that works
	release: "dns"
	repo:    "https://charts.example.com"
	chart:   "dns"
	values: image: {repository: "a.example.com/dns", tag: "v3"}
}
-- services/two/service.cue --
service: charts: {
	a: {repo: "oci://a.example.com/charts", chart: "a", version: "4.0.0"}
	b: {chart: "b", repo: "https://charts.example.com/b", version: "5.0.0"}
}
-- services/two/values.yaml --
image: {repository: a.example.com/two, tag: "6.0"}
-- services/plain/pod.yaml --
apiVersion: v1
kind: Pod
spec:
  containers:
    - image: a.example.com/plain:7.0
`

// TestRenovateFindsWhatTheFirstStageRuns only extracts, so Renovate looks nothing up.
func TestRenovateFindsWhatTheFirstStageRuns(t *testing.T) {
	t.Parallel()
	need(t, "renovate")
	c := checkout{t, t.TempDir()}
	need(t, "git")
	c.must("git", "init", "-q")
	c.write("deploy/clusters/prod/cluster.cue", defaultCluster)
	c.must("wavegen", "init", "deploy", "--renovate")
	for _, file := range txtar.Parse([]byte(renovated)).Files {
		for _, dir := range []string{"", "releases/prod/api/", "generated/", "charts/", "clusters/prod/"} {
			c.write("deploy/"+dir+file.Name, string(file.Data))
		}
	}
	c.commit()
	c.must("renovate-config-validator", "--strict", "--no-global", "renovate.json")

	var found []string
	for line := range strings.Lines(c.must("env", "LOG_FORMAT=json", "RENOVATE_BASE_DIR="+t.TempDir(), "renovate", "--platform=local", "--dry-run=extract")) {
		var entry struct {
			PackageFiles map[string][]struct {
				PackageFile string
				Deps        []struct {
					DepName, PackageName, CurrentValue, Datasource string
					RegistryURLs                                   []string
				}
			}
		}
		_ = json.Unmarshal([]byte(line), &entry) // most lines are about something else
		for _, files := range entry.PackageFiles {
			for _, file := range files {
				for _, d := range file.Deps {
					if !strings.HasPrefix(file.PackageFile, "deploy/services/") {
						t.Errorf("Renovate would change %s", file.PackageFile)
					} else if d.Datasource == "docker" || d.Datasource == "helm" {
						found = append(found, strings.Join(append(d.RegistryURLs, cmp.Or(d.PackageName, d.DepName), d.CurrentValue), " "))
					}
				}
			}
		}
	}
	slices.Sort(found)
	want := []string{
		"a.example.com/charts/a 4.0.0", "a.example.com/dns v3", "a.example.com/new 2.0", "a.example.com/plain 7.0", "a.example.com/two 6.0",
		"https://charts.example.com/ dns 1.2.3", "https://charts.example.com/b b 5.0.0", "registry.example.com:5000/api 1.0",
	}
	if !slices.Equal(found, want) {
		t.Errorf("Renovate finds\n%q, want\n%q", found, want)
	}
}
