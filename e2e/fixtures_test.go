package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wavegen-dev/wavegen/e2e/harness"
)

// serviceFile is a service's definition, as an entry of a txtar archive.
func serviceFile(name string, fields ...string) string {
	return fmt.Sprintf("-- services/%s/service.cue --\npackage service\n\nservice: {\n\t%s\n}\n", name, strings.Join(fields, "\n\t"))
}

func dependsOn(service string) string { return fmt.Sprintf("dependsOn: [%q]", service) }

func resourceList(objects ...string) string {
	return "resources: [" + strings.Join(objects, ", ") + "]"
}

// podOwner is a Deployment, DaemonSet or StatefulSet, in a form that is both CUE and YAML. spec and
// podSpec are more fields, each with a comma after it.
func podOwner(kind, name, image, spec, podSpec string) string {
	return fmt.Sprintf(`{apiVersion: "apps/v1", kind: %[1]q, metadata: {name: %[2]q}, spec: {%[4]s selector: {matchLabels: {app: %[2]q}}, `+
		`template: {metadata: {labels: {app: %[2]q}}, spec: {%[5]s containers: [{name: "main", image: %[3]q}]}}}}`, kind, name, image, spec, podSpec)
}

func plainDeployment(name, image string) string { return podOwner("Deployment", name, image, "", "") }

// deploymentService is a service of one Deployment, whose image is name:1 in the test's own registry.
func deploymentService(name string, fields ...string) string {
	return serviceFile(name, append(fields, resourceList(plainDeployment(name, "@NAME@/"+name+":1")))...)
}

// setTag changes the tag of a service's image.
func setTag(r *harness.Repo, service, from, to string) {
	r.Edit("services/"+service+"/service.cue", service+":"+from, service+":"+to)
}

func imageOf(r *harness.Repo, service, tag string) string { return r.Name + "/" + service + ":" + tag }

// deployed matches a service's Deployment from the moment that it has the tag.
func deployed(r *harness.Repo, service, tag string) harness.Match {
	return r.Object("Deployment", service).Image(imageOf(r, service, tag))
}

// outlastDelay returns once the root, were it only pausing between waves, would have moved on from a
// wave that the match shows to be applied.
func outlastDelay(t *testing.T, r *harness.Repo, applied harness.Match) {
	t.Helper()
	r.Await(t, applied)
	time.Sleep(r.WaveDelay + 10*time.Second)
}
