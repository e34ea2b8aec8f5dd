package argocd

import (
	"fmt"
	"strings"

	"github.com/wavegen-dev/wavegen/internal/config"
	"github.com/wavegen-dev/wavegen/internal/order"
	"github.com/wavegen-dev/wavegen/internal/tree"
	"github.com/wavegen-dev/wavegen/internal/yamlfile"
)

// Umbrella returns the chart that the root Application syncs: one template for each child.
func Umbrella(c *config.Cluster, children []Child, plan *order.Plan) tree.Files {
	files := tree.Files{
		"apps/Chart.yaml": yamlfile.Marshal(clusterHeader(c), ordered{
			{Key: "apiVersion", Value: "v2"},
			{Key: "name", Value: c.Name},
			{Key: "description", Value: "The Argo CD Applications of cluster " + c.Name},
			{Key: "version", Value: "1.0.0"},
		}),
		"apps/values.yaml": yamlfile.Marshal(clusterHeader(c), ordered{
			{Key: "revision", Value: c.Repo.Revision, Comment: "The root Application replaces this with its commit."},
		}),
	}
	for _, child := range children {
		wave := plan.Wave[child.Service]
		application := child.application(c, wave, whyWave(plan, child.Service))
		files[fmt.Sprintf("apps/templates/wave-%d/%s.yaml", wave, child.Service)] = yamlfile.MarshalTemplate(serviceHeader(child.Service), application)
	}
	return files
}

// whyWave names only what decides the wave, so that other edges come and go without touching the file.
func whyWave(plan *order.Plan, service string) string {
	var lines []string
	for _, e := range plan.Decisive(service) {
		lines = append(lines, fmt.Sprintf("After %s: %s", e.After, strings.ReplaceAll(e.Reason, "\n", " ")))
	}
	if len(lines) == 0 {
		return "Waits for no other service."
	}
	return strings.Join(lines, "\n")
}
