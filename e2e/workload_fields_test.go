package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/wavegen-dev/wavegen/e2e/harness"
)

var workloadCount = flag.Int("workloads", 60, "the `number` of seeded workloads that TestServerAcceptsWorkloads makes")

// workloadChoices has a row for each part of a workload. A workload takes one entry of a row, or none.
// An entry that starts with a star needs pods that keep running.
var workloadChoices = [][]string{
	{`name: "other-\(service.name)"`},
	{`command: ["/app"], args: ["serve", "--level=$(LEVEL)"], env: {LEVEL: 3, ON: true}`},
	{`cpu: "250m", cpuLimit: 2, memory: "1Gi"`, `cpuLimit: "50m"`, `cpu: 0.5`},
	{`user: 1000, writableRoot: true`},
	{`nodeGroup: "spot"`},
	{`roleARN: "arn:aws:iam::012345678901:role/app"`, `podIdentity: {namespace: "@NAME@", serviceAccount: *workload.name | service.name}`},
	{`secrets: TOKEN: {name: "made", key: "token"}`},
	{`secrets: DB: {store: "aws", remoteKey: "app/db", property: "password"}`, `secrets: {A: {store: "aws", remoteKey: "a"}, B: {store: "SecretStore/own", remoteKey: "b"}}`},
	{`files: "/etc/app/app.yaml": "../app.yaml"`, `files: {"/a/é x.yaml": "../app.yaml", "/b/é x.yaml": "../app.yaml", "/c/..env": "../app.yaml"}`},
	{`sidecars: otel: image: "otel:1"`, `sidecars: proxy: {image: "proxy:1", port: 15001, ports: admin: 15000, probes: liveness: "/", user: 101, cpu: 4, files: "/etc/proxy.yaml": "../app.yaml"}`},
	{`init: warm: args: ["warm"]`, `init: fetch: {image: "fetch:1", secrets: KEY: {store: "vault", remoteKey: "key"}}`},
	{`jobs: migrate: {args: ["migrate"], when: "before"}`, `jobs: seed: {image: "seed:1", when: "before", files: "/seed.yaml": "../app.yaml", env: LEVEL: 1}`},
	{`jobs: smoke: {command: ["/smoke"], when: "after"}`},
	{`jobs: clean: {args: ["clean"], schedule: "@daily", memory: "64Mi"}`},
	{`volumes: cache: path: "/cache"`, `volumes: tmp: {path: "/tmp", size: "1Gi", shared: true}`},
	{`volumes: {tls: {path: "/tls", secret: "made"}, flags: {path: "/flags", configMap: "made"}}`},
	{`volumes: disk: {path: "/disk", size: "10Gi", class: "fast"}`, `volumes: all: {path: "/all", size: "1Ti", shared: true}`},
	{
		`schedule: "0 3 * * *"`, `*volumes: own: {path: "/own", size: "5Gi", perReplica: true}`, `*canary: {}`,
		`*canary: {pause: "90s", steps: [5, {setCanaryScale: weight: 20}, {analysis: templates: [{templateName: "errors"}]}, 60]}`,
	},
	{
		`*replicas: 0`, `*replicas: 3`, `*autoscale: max: 5`, `*autoscale: {min: 2, max: 5, cpu: 60, triggers: [{type: "memory", metadata: value: 80}]}`,
		`*autoscale: {min: 0, max: 9, triggers: [{type: "aws-sqs-queue", name: "jobs", metricType: "AverageValue", metadata: queueLength: 5, authenticationRef: {name: "aws", kind: "ClusterTriggerAuthentication"}}]}`,
	},
	{
		`*port: 8080, probes: {readiness: "/ready", liveness: "/live", startup: "/"}, ingress: {host: "app.example.com", scheme: "public"}`,
		`*ports: {grpc: 9000, web: 80}, route: {gateway: "edge/public", hosts: ["*.example.com", "example.com"], path: "/app", port: "web"}`,
		`*port: 8080, ports: metrics: 9090, route: gateway: "own", ingress: port: "metrics"`,
	},
}

const workloadCluster = `-- clusters/@NAME@/has.cue --
package cluster

cluster: {
	nodeGroups: spot: {labels: pool: "spot", taints: [{key: "spot", effect: "NoSchedule"}]}
	nodeGroups: general: labels: pool: "general"
	provides: {
		apis: ["external-secrets.io/*/*", "gateway.networking.k8s.io/*/*", "keda.sh/*/*", "argoproj.io/*/*"]
		objects: ["Secret/*/made", "ConfigMap/*/made", "ClusterSecretStore/*", "SecretStore/*/own", "Gateway/*/*", "IngressClass/alb"]
		storageClasses: ["fast"]
		defaultStorageClass: "fast"
	}
}
-- services/app.yaml --
level: {{ .info }}
`

// seededWorkloads returns the files of services, and fails the test unless they have every choice between them.
func seededWorkloads(t *testing.T) string {
	random, unused := rand.New(rand.NewPCG(1, 2)), slices.Concat(workloadChoices...)
	var files strings.Builder
	for i := range *workloadCount {
		fields, scheduled := []string{`workload: image: "registry.example.com/app:1"`}, false
		for _, row := range workloadChoices {
			pick := random.IntN(len(row) + 1)
			if pick == len(row) || scheduled && row[pick][0] == '*' {
				continue
			}
			scheduled = scheduled || strings.HasPrefix(row[pick], "schedule")
			unused = slices.DeleteFunc(unused, func(choice string) bool { return choice == row[pick] })
			fields = append(fields, "workload: {"+strings.TrimPrefix(row[pick], "*")+"}")
		}
		files.WriteString(serviceFile(fmt.Sprint("w", i), fields...))
	}
	if len(unused) > 0 {
		t.Fatalf("no workload has %q", unused)
	}
	return files.String()
}

// realCRD is one that e2e/build has linked from its project's Go module.
func realCRD(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(".bin/crds/" + name + ".yaml")
	if err != nil {
		t.Fatalf("run `e2e/build tests`: %v", err)
	}
	return string(text)
}

func TestServerAcceptsWorkloads(t *testing.T) {
	t.Parallel()
	r, server := harness.NewOfflineRepo(t, "fields", workloadCluster+seededWorkloads(t)), harness.APIServer(t)
	for _, name := range []string{"externalsecret", "httproute", "scaledobject", "rollout"} {
		server.Apply(t, realCRD(t, name))
		// kubectl fails, and does not wait, while a new CRD's conditions are null.
		harness.Eventually(t, func() error {
			return server.Run(realCRD(t, name), "kubectl", "wait", "--for=condition=Established", "-f", "-").Err()
		})
	}
	server.Apply(t, `{apiVersion: v1, kind: Namespace, metadata: {name: fields, labels: {pod-security.kubernetes.io/enforce: restricted}}}`)
	create := func(objects ...any) harness.Result {
		list, _ := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects})
		return server.Run(string(list), "kubectl", "create", "--namespace=fields", "--dry-run=server", "--validate=strict", "-f", "-")
	}

	var objects, pods []any
	kinds := map[string]int{}
	for document := range strings.SplitSeq(r.Wavegen("objects").OK(t), "\n---\n") {
		var object map[string]any
		if err := yaml.Unmarshal([]byte(document), &object); err != nil {
			t.Fatal(err)
		} else if object == nil {
			continue
		}
		objects = append(objects, object)
		kinds[object["kind"].(string)]++
		if pod := podOf(object); pod != nil {
			pods = append(pods, pod)
		}
	}
	t.Logf("%d objects and %d pods: %v", len(objects), len(pods), kinds)
	want := "ConfigMap CronJob Deployment ExternalSecret HTTPRoute HorizontalPodAutoscaler Ingress Job PersistentVolumeClaim PodDisruptionBudget " +
		"Rollout ScaledObject Service ServiceAccount StatefulSet"
	if got := strings.Join(slices.Sorted(maps.Keys(kinds)), " "); got != want {
		t.Errorf("the kinds are %s", got)
	}
	create(append(objects, pods...)...).OK(t)

	unstructured.RemoveNestedField(pods[0].(map[string]any), "spec", "securityContext")
	if err := create(pods[0]).Err(); err == nil || !strings.Contains(err.Error(), "violates PodSecurity") {
		t.Errorf("the namespace does not enforce the restricted standard: %v", err)
	}
}

// podOf is a pod as an object's controller would make it, or nil.
func podOf(object map[string]any) map[string]any {
	pod, found, _ := unstructured.NestedMap(object, "spec", "template")
	if !found {
		if pod, found, _ = unstructured.NestedMap(object, "spec", "jobTemplate", "spec", "template"); !found {
			return nil
		}
	}
	pod["apiVersion"], pod["kind"] = "v1", "Pod"
	pod["metadata"].(map[string]any)["generateName"] = "pod-"
	spec := pod["spec"].(map[string]any)
	claims, _, _ := unstructured.NestedSlice(object, "spec", "volumeClaimTemplates")
	for _, claim := range claims {
		name, _, _ := unstructured.NestedString(claim.(map[string]any), "metadata", "name")
		volumes, _ := spec["volumes"].([]any)
		spec["volumes"] = append(volumes, map[string]any{"name": name, "persistentVolumeClaim": map[string]any{"claimName": name}})
	}
	return pod
}
