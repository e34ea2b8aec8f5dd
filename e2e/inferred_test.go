package e2e

import (
	"testing"

	"github.com/wavegen-dev/wavegen/e2e/harness"
)

// No service here has a dependsOn. In any other order than the inferred one, a sync would fail.
func TestInferredOrderInstalls(t *testing.T) {
	t.Parallel()
	r := harness.NewRepo(t, "inferred",
		serviceFile("teams", resourceList(`{apiVersion: "v1", kind: "Namespace", metadata: name: "@NAME@-team"}`))+
			serviceFile("priorities", `namespace: "kube-system"`, resourceList(`{apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass", metadata: name: "@NAME@", value: 10}`))+
			serviceFile("operator", resourceList(
				podOwner("Deployment", "operator", "@NAME@/operator:1", "", `priorityClassName: "@NAME@",`),
				`{apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata: name: "widgets.@NAME@.example.com", spec: {
					group: "@NAME@.example.com", scope: "Namespaced", names: {kind: "Widget", plural: "widgets"}
					versions: [{name: "v1", served: true, storage: true, schema: openAPIV3Schema: type: "object"}]}}`))+
			serviceFile("settings", `namespace: "@NAME@-team"`, resourceList(`{apiVersion: "v1", kind: "ConfigMap", metadata: {name: "settings", namespace: "@NAME@-team"}}`))+
			serviceFile("app", `namespace: "@NAME@-team"`, resourceList(
				`{apiVersion: "@NAME@.example.com/v1", kind: "Widget", metadata: name: "app"}`,
				podOwner("Deployment", "app", "@NAME@/app:1", "", `volumes: [{name: "settings", configMap: name: "settings"}],`))))
	r.Bootstrap()
	r.WaitSynced()

	app := harness.Object("Deployment", r.Name+"-team", "app")
	r.InOrder(t, r.Object("Deployment", "operator").RolledOut(), app)
	r.InOrder(t, harness.Object("ConfigMap", r.Name+"-team", "settings"), app)
	r.Kubectl(t, "get", "widgets."+r.Name+".example.com", "app", "--namespace", r.Name+"-team")
	for _, service := range []string{"teams", "priorities", "operator", "settings", "app"} {
		for _, e := range r.Events(r.Child(service)) {
			phase := e.Str("status", "operationState", "phase")
			if phase == "Failed" || phase == "Error" || e.Int("status", "operationState", "retryCount") > 0 {
				t.Fatalf("a sync of %s failed: %s", service, e.Str("status", "operationState", "message"))
			}
		}
	}
}
