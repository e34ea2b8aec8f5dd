package incremental

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wavegen-dev/wavegen/internal/compile"
	"github.com/wavegen-dev/wavegen/internal/compile/incremental/cache"
	"github.com/wavegen-dev/wavegen/internal/compile/tree"
	"github.com/wavegen-dev/wavegen/internal/repo"
	"github.com/wavegen-dev/wavegen/internal/scope"
)

func widgetCRD(maximum int) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}, spec: {
  group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer, maximum: %d}}}}}]}}
`, maximum)
}

func mapYAML(name, value string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {k: %s}}\n", name, value)
}

func service(body string) string { return "package service\n\n" + body + "\n" }

// versions lists what each file of a repository may hold; "" is no file. There is one for each kind
// of input, and together they reach across services: by capabilities, schemas and order.
var versions = map[string][]string{
	"cue.mod/module.cue":        {"module: \"example.com/p\"\nlanguage: version: \"v0.16.0\"\n", "module: \"example.com/q\"\nlanguage: version: \"v0.16.0\"\n"},
	"lib/lib.cue":               {"package lib\n\ntag: \"1\"\n", "package lib\n\ntag: \"2\"\n"},
	"services/shared.cue":       {"", service(`service: timeout: *"5m" | string`)},
	"clusters/dev/cluster.cue":  {prodCluster, prodCluster + "cluster: nodeGroups: all: {}\n", "\n" + prodCluster},
	"clusters/prod/cluster.cue": {prodCluster},
	"clusters/dev/ordering.cue": {"package cluster\n\ncluster: argocd: ordering: \"gates\"\n", ""},
	"clusters/prod/refs.json":   {`{"zone": "a"}`, `{"zone": "b"}`, ""},
	"clusters/prod/more.cue": {
		"", "package cluster\n\ncluster: services: api: workload: replicas: 3\n", "package cluster\n\ncluster: services: operator: enabled: false\n",
		"package cluster\n\ncluster: services: app: helm: values: size: 7\n",
	},
	"services/api/service.cue": {
		service("import \"example.com/p/lib\"\n\nservice: workload: {image: \"api:\\(lib.tag)\", env: ZONE: *#cluster.refs.zone | \"none\"}"),
		service(`service: {dependsOn: ["app"], workload: image: "api:3"}`),
	},
	"services/operator/service.cue":      {service(`service: manifests: ["objects"]`), service(`service: {critical: true, manifests: ["objects"]}`)},
	"services/operator/objects/crd.yaml": {widgetCRD(9), widgetCRD(5)},
	"services/operator/objects/class.yaml": {
		"{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: gp3}, provisioner: example.com/disk}\n", "",
	},
	"services/app/service.cue":       {service(`service: helm: {path: "chart", valuesFiles: ["values.yaml"]}`)},
	"services/app/values.yaml":       {"size: 1\n", "size: 2\n", "size: 2\nunread: 1\n"},
	"services/app/chart/Chart.yaml":  {"{apiVersion: v2, name: app, version: 1.0.0}\n"},
	"services/app/chart/values.yaml": {"size: 0\n"},
	"services/app/chart/templates/widget.yaml": {
		"{{- if .Capabilities.APIVersions.Has \"example.com/v1\" }}\n{apiVersion: example.com/v1, kind: Widget, metadata: {name: app}, size: {{ .Values.size }} }\n{{- end }}\n", "",
	},
	"services/app/chart/templates/map.yaml": {mapYAML("app", "a"), mapYAML("app", "'{{ randAlphaNum 4 }}'")},
	"services/disk/service.cue":             {service(`service: {kustomize: ".", allow: "missing-storage-class": "later"}`), ""},
	"services/disk/kustomization.yaml":      {"resources: [../../base]\n"},
	"services/twin/service.cue": { // reads all that app, operator and disk read, which is then read once for both
		service(`service: {kustomize: "../../common", manifests: ["../../objects"], helm: {path: "../app/chart", valuesFiles: ["../app/values.yaml"]}}`),
	},
	"services/triplet/service.cue":            {service(`service: {kustomize: "../../common", manifests: ["../../objects"]}`), ""},
	"common/kustomization.yaml":               {"configMapGenerator: [{name: made, files: [motto.txt]}]\n"},
	"common/kustomization.yml":                {"", "", "", "resources: []\n"},
	"common/motto.txt":                        {"a\n", "b\r\n"},
	"objects/one.yaml":                        {mapYAML("one", "a"), mapYAML("one", "b")},
	"objects/deep/two.yaml":                   {"", mapYAML("two", "a")},
	"services/app/chart/.helmignore":          {"", "widget.yaml\n"},
	"services/app/chart/templates/old.yaml~":  {"", mapYAML("old", "a")},
	"services/app/chart/values.schema.json":   {"", `{"properties": {"size": {"maximum": 5}}}`},
	"services/api/more.cue":                   {"", service(`service: namespace: "shop"`)},
	"root.cue":                                {"", service(`service: wait: *false | bool`)},
	"lib/more.cue":                            {"", "", "package lib\n\ntag: \"1\"\n"},
	"generated/prod/services/api/OWNERS":      {"", "team\n"},
	"generated/prod/services/app/values.yaml": {"", "size: 9\n"},
	"base/kustomization.yaml":                 {"resources: [object.yaml]\n"},
	"base/object.yaml": {
		"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: d}, spec: {storageClassName: gp3, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}\n",
		mapYAML("disk", "a"),
	},
	"generated/prod/apps/templates/wave-0/api.yaml":                 {"", mapYAML("edited", "a")},
	"generated/prod/services/api/manifests/service-stray.yaml":      {"", mapYAML("stray", "a")},
	"generated/prod/services/api/manifests/serviceaccount-api.yaml": {"", mapYAML("edited", "a")},
}

func setVersion(t *testing.T, root, name string, version int) {
	if versions[name][version] != "" {
		writeFiles(t, root, map[string]string{name: versions[name][version]})
	} else if err := os.RemoveAll(filepath.Join(root, name)); err != nil {
		t.Fatal(err)
	}
}

func newVersionedRepo(t *testing.T) string {
	root := t.TempDir()
	for name := range versions {
		setVersion(t, root, name, 0)
	}
	return root
}

func write(t *testing.T, root string, result *compile.Result) {
	if _, err := tree.Write(t.Context(), root, result.Output()); err != nil {
		t.Fatal(err)
	}
}

func requireWritten(t *testing.T, root string, want *compile.Result) {
	if diff, err := tree.Compare(t.Context(), root, want.Output()); err != nil || len(diff.Changes) > 0 {
		t.Fatalf("generated/ is not what one plain run gives: %+v, %v", diff, err)
	}
}

const prodCluster = `package cluster

cluster: {
	accountID:  "012345678901"
	kubernetes: "1.34"
	repo: url: "https://git.example.com/acme/platform.git"
}
`

func writeFiles(t *testing.T, root string, files map[string]string) {
	for name, content := range files {
		file := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(content), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
}

func open(t *testing.T, root string) *repo.Repo {
	r, err := repo.Open(root)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func run(t *testing.T, root string, options compile.Options) *compile.Result {
	result, err := compile.Run(t.Context(), open(t, root), options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// runCached also counts the units that were not built.
func runCached(t *testing.T, root, cacheDir string) (*compile.Result, int64) {
	var reused atomic.Int64
	e := newEarlier(open(t, root), cache.Open(cacheDir, cache.MostBytes), compile.NewShared())
	result, err := e.run(t.Context(), compile.Options{Scope: scope.Scope{Workers: 8}}, func(task compile.Task, build func(compile.Target) compile.Built) []*compile.Unit {
		reused.Add(int64(len(task.Targets)))
		return e.units(task, func(target compile.Target) compile.Built {
			reused.Add(-1)
			return build(target)
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	return result, reused.Load()
}

func requireNoErrors(t *testing.T, result *compile.Result) {
	if result.Findings.HasErrors() {
		t.Fatal(result.Findings.Sorted())
	}
}

var (
	edits = flag.Int("edits", 70, "how many random edits to hold the cache against")
	seed  = flag.Uint64("seed", 1, "of the random edits")
)

// edit makes one random change, and returns what takes it back.
func edit(t *testing.T, root, name string, random *rand.Rand) (undo func()) {
	file := filepath.Join(root, name)
	before, absent := os.ReadFile(file)
	restore := func() {
		if _ = os.Remove(file); absent == nil {
			writeFiles(t, root, map[string]string{name: string(before)})
		}
	}
	switch renamed := filepath.Join(filepath.Dir(file), "renamed-"+filepath.Base(file)); {
	case absent != nil || random.IntN(4) > 0:
		other := slices.DeleteFunc(slices.Clone(versions[name]), func(content string) bool { return content == string(before) })
		if _ = os.Remove(file); len(other) > 0 {
			if content := other[random.IntN(len(other))]; content != "" {
				writeFiles(t, root, map[string]string{name: content})
			}
		}
		t.Log("changed", name)
		return restore
	default:
		if err := os.Rename(file, renamed); err != nil {
			t.Fatal(err)
		}
		t.Log("renamed", name)
		return func() { _ = os.Remove(renamed); restore() }
	}
}

// One repository and one cache go through all the edits. One that breaks it is taken back.
func TestWarmEqualsCold(t *testing.T) {
	root, cacheDir, random := newVersionedRepo(t), t.TempDir(), rand.New(rand.NewPCG(*seed, 0))
	var reused int64
	sound := func() bool {
		warm, hits := runCached(t, root, cacheDir)
		cold := run(t, root, compile.Options{Scope: scope.Scope{Workers: 1}})
		if got, want := warm.Findings.Sorted(), cold.Findings.Sorted(); !reflect.DeepEqual(got, want) {
			t.Fatalf("with the cache:\n%v\nwithout:\n%v", got, want)
		}
		if cold.Findings.HasErrors() {
			return false
		}
		reused += hits
		write(t, root, warm)
		requireWritten(t, root, cold)
		return true
	}
	if !sound() {
		requireNoErrors(t, run(t, root, compile.Options{}))
	}
	names := slices.Sorted(maps.Keys(versions))
	for i := range *edits {
		if i%len(names) == 0 { // every file has its turn
			random.Shuffle(len(names), func(a, b int) { names[a], names[b] = names[b], names[a] })
		}
		if random.IntN(3) == 0 {
			time.Sleep(60 * time.Millisecond) // only files of that age go into the ledger
		}
		if undo := edit(t, root, names[i%len(names)], random); !sound() {
			if undo(); !sound() {
				t.Fatal("the edit was not taken back")
			}
		}
	}
	if reused < int64(*edits) {
		t.Errorf("the cache gave only %d units", reused)
	}
}

func TestOtherFilesCostNoRebuild(t *testing.T) {
	root, cacheDir := newVersionedRepo(t), t.TempDir()
	first, _ := runCached(t, root, cacheDir)
	write(t, root, first)
	_, all := runCached(t, root, cacheDir)
	writeFiles(t, root, map[string]string{
		"README.md": "", "services/api/README.md": "", "generated/prod/services/api/OWNERS": "",
		"services/new/service.cue": service(`service: workload: image: "new:1"`),
	})
	if _, reused := runCached(t, root, cacheDir); reused != all || all == 0 {
		t.Errorf("%d units were reused, and %d before", reused, all)
	}
}

func TestWorkersAndClusterSelectionChangeNoByte(t *testing.T) {
	root := newVersionedRepo(t)
	one, many := run(t, root, compile.Options{Scope: scope.Scope{Workers: 1}}), run(t, root, compile.Options{Scope: scope.Scope{Workers: 16}})
	requireNoErrors(t, one)
	if !reflect.DeepEqual(one.Output().Clusters, many.Output().Clusters) {
		t.Error("one worker and many give different files")
	}
	for _, cluster := range []string{"dev", "prod"} {
		write(t, root, run(t, root, compile.Options{Scope: scope.Scope{Clusters: []string{cluster}}}))
	}
	requireWritten(t, root, one)
}

func TestCacheSurvivesDamageAndHoldsNoSecret(t *testing.T) {
	root, cacheDir := newVersionedRepo(t), t.TempDir()
	writeFiles(t, root, map[string]string{
		"services/app/values.yaml":              "size: 1\nlogin: hunter2\n",
		"services/app/chart/templates/map.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: app}, stringData: {k: {{ .Values.login }} }}\n",
		"services/db/service.cue": service(`service: {provides: apis: ["example.org/v1/Database"]
			resources: [{apiVersion: "example.org/v1", kind: "Database", metadata: name: "db", spec: rootPassword: "hunter2"}]}`),
	})
	first, _ := runCached(t, root, cacheDir)
	requireNoErrors(t, first)
	write(t, root, first)
	if _, reused := runCached(t, root, cacheDir); reused == 0 {
		t.Fatal("the cache is not used")
	}
	entries, _ := filepath.Glob(filepath.Join(cacheDir, "*"))
	for i, entry := range entries {
		content, err := os.ReadFile(entry)
		if err != nil || bytes.Contains(content, []byte("hunter2")) {
			t.Fatalf("%s holds the password, or: %v", entry, err)
		}
		if content[len(content)/2]++; i%2 == 0 {
			content = content[:i]
		}
		writeFiles(t, "", map[string]string{entry: string(content)})
	}
	after, reused := runCached(t, root, cacheDir)
	if reused > 0 {
		t.Errorf("damaged entries were used, for %d services", reused)
	}
	requireWritten(t, root, after)
}

// An entry may go while others that refer to it stay, as the schema of a CRD does.
func TestAnyOneEntryMayBeDropped(t *testing.T) {
	root, filled := newVersionedRepo(t), t.TempDir()
	first, _ := runCached(t, root, filled)
	write(t, root, first)
	runCached(t, root, filled)
	writeFiles(t, root, map[string]string{"services/large/service.cue": service(`service: resources: [{apiVersion: "example.com/v1", kind: "Widget", metadata: name: "large", size: 1000}]`)})
	want := run(t, root, compile.Options{}).Findings.Sorted()
	if !want.HasErrors() {
		t.Fatal("the widget passes its CRD")
	}
	entries, _ := os.ReadDir(filled)
	for _, entry := range entries {
		cacheDir := t.TempDir()
		if err := errors.Join(os.CopyFS(cacheDir, os.DirFS(filled)), os.Remove(filepath.Join(cacheDir, entry.Name()))); err != nil {
			t.Fatal(err)
		}
		if got, reused := runCached(t, root, cacheDir); reused == 0 || fmt.Sprint(got.Findings.Sorted()) != fmt.Sprint(want) {
			t.Errorf("without %s, %d units were reused, and the findings are:\n%v\nwant:\n%v", entry.Name(), reused, got.Findings.Sorted(), want)
		}
	}
}
