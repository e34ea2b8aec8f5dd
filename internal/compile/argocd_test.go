package compile_test

import (
	"testing"

	"github.com/wavegen-dev/wavegen/internal/compile"
	"github.com/wavegen-dev/wavegen/internal/finding"
)

// TestArgoCDChartTakesTheSettings holds the values against the chart itself, which passes them through tpl.
func TestArgoCDChartTakesTheSettings(t *testing.T) {
	argoCD := realCharts(t)[0]
	if argoCD.Name != "argo-cd" {
		t.Fatalf("the first chart is %s", argoCD.Name)
	}
	root := t.TempDir()
	if err := argoCD.Install(root, "prod", ""); err != nil {
		t.Fatal(err)
	}
	writeFiles(t, root, map[string]string{"clusters/prod/cluster.cue": prodCluster + `cluster: argocd: namespace: "argo-cd"`})
	disabled := func() (found finding.List) {
		for _, f := range run(t, root, compile.Options{}).Findings {
			if f.Code == finding.OrderingDisabled {
				found = append(found, f)
			}
		}
		return found
	}
	if found := disabled(); len(found) != 2 || !found.HasErrors() {
		t.Errorf("without the values: %v", found)
	}
	writeFiles(t, root, map[string]string{"services/argo-cd/ordering.cue": "package service\n" +
		`import "github.com/wavegen-dev/wavegen/schema"` + "\nservice: helm: values: schema.#ArgoCDValues\n"})
	if found := disabled(); len(found) > 0 {
		t.Errorf("with the values: %v", found)
	}
	result := run(t, root, compile.Options{})
	requireNoErrors(t, result)
	if !result.Cluster("prod").Service("argo-cd").Child.ServerSideApply {
		t.Error("the ApplicationSet CRD is too large for client-side apply")
	}
}
