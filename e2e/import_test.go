package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavegen-dev/wavegen/e2e/harness"
)

// vaultChart makes a password once, and rolls its pod whenever that changes.
const vaultChart = `
-- vault/Chart.yaml --
{apiVersion: v2, name: vault, version: 1.0.0}
-- vault/values.yaml --
{image: "", labels: {}, vpc: "", args: []}
-- vault/templates/all.yaml --
{{- $old := lookup "v1" "Secret" .Release.Namespace .Release.Name }}
{{- $password := dig "data" "password" (randAlphaNum 24 | b64enc) $old }}
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
data: {password: {{ $password }}}
---
apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }}}
spec: {ports: [{port: 80}], selector: {app: {{ .Release.Name }}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata:
      labels: {{ merge (dict "app" .Release.Name) .Values.labels | toJson }}
      annotations: {checksum: {{ sha256sum $password | quote }}, vpc: {{ .Values.vpc | quote }}}
    spec:
      containers: [{name: main, image: {{ .Values.image | quote }}, args: {{ toJson .Values.args }}}]
`

// identity is all that a take-over must leave as it is.
func identity(t *testing.T, r *harness.Repo) string {
	t.Helper()
	const fields = `-o=jsonpath={range .items[*]}{.kind} {.metadata.name} {.metadata.uid} {.spec.template} {.data.password}{"\n"}{end}`
	r.Kubectl(t, "-n", r.Name, "rollout", "status", "deployment/vault", "--timeout=5m")
	objects := r.Kubectl(t, "-n", r.Name, "get", "deployments,replicasets,pods,services,secrets", "-l", "owner!=helm", fields)
	if strings.Count(objects, "\n") != 5 {
		t.Fatalf("want one object of each kind:\n%s", objects)
	}
	return objects
}

// takeOver follows the plan from its second step on. letGo is the third.
func takeOver(t *testing.T, r *harness.Repo, letGo func()) {
	t.Helper()
	before := identity(t, r)
	r.Wavegen("vendor").OK(t)
	letGo()
	r.Bootstrap()
	r.WaitSynced()
	if tracked := r.Kubectl(t, "-n", r.Name, "get", "deployment/vault", "-o=jsonpath={.metadata.annotations}"); !strings.Contains(tracked, r.Name+"-vault:") {
		t.Errorf("Argo CD has not taken the Deployment: %s", tracked)
	}
	if after := identity(t, r); after != before {
		t.Fatalf("the first sync changed\n%s\nto\n%s", before, after)
	}

	r.Edit("services/vault/service.cue", "prune: false", "prune: true")
	r.Push()
	r.WaitSynced()
	r.Kubectl(t, "-n", r.Name, "delete", "secret", "-l", "owner=helm,name=vault")
	if after := identity(t, r); after != before {
		t.Fatalf("pruning changed\n%s\nto\n%s", before, after)
	}
}

func TestImportTakesOverHelmInstall(t *testing.T) {
	t.Parallel()
	charts := harness.ServeCharts(t, vaultChart)
	r := harness.NewRepo(t, "adopt", fmt.Sprintf(`
-- helmfile.yaml --
repositories: [{name: own, url: %q}]
releases:
- {name: vault, namespace: adopt, chart: own/vault, version: 1.0.0, values: [{image: "adopt/vault:1", vpc: vpc-0123456789abcdef0}]}
`, charts))
	r.Run("", "helm", "install", "vault", "vault", "--repo", charts, "--namespace", "adopt", "--create-namespace",
		"--set", "image=adopt/vault:1,vpc=vpc-0123456789abcdef0").OK(t)
	r.Wavegen("import", "helmfile", "helmfile.yaml").OK(t)
	takeOver(t, r, func() { r.Remove("helmfile.yaml") })
}

// helmProvider returns the plugin directory in which conda-forge puts the provider, beside a directory on PATH.
func helmProvider(t *testing.T) string {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		plugins := filepath.Join(dir, "..", "plugins")
		if _, err := os.Stat(filepath.Join(plugins, "registry.terraform.io/hashicorp/helm")); err == nil {
			return plugins
		}
	}
	t.Skip("terraform-provider-helm is not installed")
	return ""
}

const providerBlocks = `terraform {
  required_providers {
    helm = { source = "registry.terraform.io/hashicorp/helm" }
  }
}
provider "helm" {
  kubernetes = { config_path = %q }
}
`

const vaultRelease = `resource "helm_release" "vault" {
  %s
  name             = "vault"
  namespace        = "@NAME@"
  create_namespace = true
  repository       = %q
  chart            = "vault"
  values           = [yamlencode({ image = "@NAME@/vault:0", vpc = "vpc-0123456789abcdef0" })]
  set = [
    { name = "image", value = "@NAME@/vault:1" },
    { name = "labels.example\\.com/build", value = "42", type = "string" },
  ]
  set_list = [{ name = "args", value = ["--a", "--b=c"] }]
}
`

// The real provider writes the state, and the real program runs the hand-over.
func TestImportTakesOverTerraform(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, tool string
		inModule   bool // behind a count, as in EKS Blueprints
	}{{"adopt-tofu", "tofu", false}, {"adopt-terraform", "terraform", false}, {"adopt-module", "tofu", true}} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(c.tool); err != nil {
				t.Skip(c.tool, "is not on PATH")
			}
			plugins, charts := helmProvider(t), harness.ServeCharts(t, vaultChart)
			r := harness.NewRepo(t, c.name, "-- .gitignore --\ninfra/\n")
			r.Write("-- infra/provider.tf --\n" + fmt.Sprintf(providerBlocks, r.Kubeconfig))
			if c.inModule {
				required, _, _ := strings.Cut(providerBlocks, `provider "helm"`)
				r.Write("-- infra/main.tf --\nmodule \"addons\" {\n source = \"./addons\"\n create = true\n}\n" +
					"-- infra/addons/main.tf --\n" + required + "variable \"create\" {}\n" + fmt.Sprintf(vaultRelease, "count = var.create ? 1 : 0", charts))
			} else {
				r.Write("-- infra/main.tf --\n" + fmt.Sprintf(vaultRelease, "", charts))
			}
			infra, plan := filepath.Join(r.Dir, "infra"), filepath.Join(r.Dir, "handover", r.Name, "terraform")
			inRoot := func(command ...string) string {
				return r.Run("", append([]string{"env", "-C", infra, "HOME=" + infra, "CHECKPOINT_DISABLE=1", "AWS_EC2_METADATA_DISABLED=true"}, command...)...).OK(t)
			}
			inRoot(c.tool, "init", "-plugin-dir="+plugins)
			inRoot(c.tool, "apply", "-auto-approve")

			// Both forms of the state must give the same definition, or the second import refuses to overwrite it.
			r.Write("-- infra/shown.json --\n" + inRoot(c.tool, "show", "-json"))
			r.Wavegen("import", "terraform", "infra/terraform.tfstate", "--strict").OK(t)
			r.Wavegen("import", "terraform", "infra/shown.json", "--strict").OK(t)

			takeOver(t, r, func() {
				if c.inModule {
					inRoot("sh", filepath.Join(plan, "state-rm.sh"), c.tool)
					r.Edit("infra/main.tf", "create = true", "create = false")
				} else {
					r.Remove("infra/main.tf")
					inRoot("cp", filepath.Join(plan, "removed.tf"), filepath.Join(plan, "removed.tofu"), ".")
				}
				inRoot("cp", filepath.Join(plan, "wavegen-outputs.tf"), ".")
				inRoot(c.tool, "apply", "-auto-approve")
				if left := inRoot(c.tool, "state", "list"); strings.Contains(left, "helm_release") {
					t.Fatalf("the state still has %s", left)
				}
				r.Wavegen("refs", "check", "--from", "infra/terraform.tfstate", "--strict").OK(t)
			})
		})
	}
}

// Only the real provider shows how Terraform marks what is sensitive.
func TestImportWithholdsWhatTheProviderMarks(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("tofu"); err != nil {
		t.Skip("tofu is not on PATH")
	}
	plugins, server := helmProvider(t), harness.APIServer(t)
	r := harness.NewOfflineRepo(t, "withhold", "-- infra/main.tf --\n"+fmt.Sprintf(providerBlocks, server.Kubeconfig)+`
resource "helm_release" "this" {
  name          = "withhold"
  chart         = "./chart"
  values        = ["plainValue: kept", sensitive("a: hunter2-a")]
  set           = [{ name = "plainSetting", value = "kept" }, { name = "b", value = sensitive("hunter2-b") }]
  set_list      = [{ name = "c", value = ["x", sensitive("hunter2-c")] }]
  set_sensitive = [{ name = "d\\.e[0]", value = "hunter2-d" }]
}
-- infra/chart/Chart.yaml --
{apiVersion: v2, name: withhold, version: 1.0.0}
-- infra/chart/templates/map.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: withhold}}
`)
	infra := filepath.Join(r.Dir, "infra")
	tofu := func(args ...string) string {
		return server.Run("", append([]string{"env", "-C", infra, "HOME=" + infra, "CHECKPOINT_DISABLE=1", "AWS_EC2_METADATA_DISABLED=true", "tofu"}, args...)...).OK(t)
	}
	tofu("init", "-plugin-dir="+plugins)
	tofu("apply", "-auto-approve")
	r.Write("-- infra/shown.json --\n" + tofu("show", "-json"))
	for _, state := range []string{"infra/terraform.tfstate", "infra/shown.json"} {
		printed := r.Wavegen("import", "terraform", state, "--dry-run").OK(t)
		if strings.Contains(printed, "hunter2") || strings.Count(printed, `"kept"`) != 2 {
			t.Errorf("%s: want the two plain values and no secret:\n%s", state, printed)
		}
	}
}
