//go:build unix

package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/wavegen-dev/wavegen/internal/dev/realcharts"
)

const chartClusters = 20

// benchCharts are those that have other values on each cluster.
func benchCharts() ([]realcharts.Chart, error) { return realcharts.All("gitlab", "karpenter-crd") }

// charts renders the real charts on many clusters: with wavegen and all its checks, with Helm's engine alone, and with helmfile.
func (b *bench) charts() error {
	charts, err := benchCharts()
	if err != nil {
		return err
	}
	if _, err := exec.LookPath("helmfile"); err != nil {
		return errors.New("the peer, helmfile, is not on PATH")
	}
	dir := filepath.Join(b.dir, "charts")
	if err := writeChartFleet(dir, charts); err != nil {
		return err
	}
	own, err := b.coldRender(dir, 5)
	if err != nil {
		return err
	}
	own.print(fmt.Sprintf("wavegen render --no-cache, %d x %d", len(charts), chartClusters))
	if _, err := b.measure(dir, b.wavegen, "check"); err != nil {
		return err
	}
	if _, err := b.median("wavegen check, from the cache", 3, dir, "check"); err != nil {
		return err
	}
	floor, err := b.floor(dir)
	if err != nil {
		return err
	}
	floor.print("Helm's engine alone, in one process")
	var peer cost
	for i := range chartClusters {
		c, err := b.measure(dir, "helmfile", "--quiet", "--file", fmt.Sprintf("helmfile-c%d.yaml", i), "template", "--skip-deps", "--include-crds", "--kube-version", "1.34.0")
		if err != nil {
			return err
		}
		peer = cost{peer.cpu + c.cpu, peer.wall + c.wall, max(peer.peakMiB, c.peakMiB)}
	}
	peer.print("helmfile template --skip-deps")
	ratio := peer.cpu.Seconds() / own.cpu.Seconds()
	b.target("helmfile's CPU over wavegen's", ratio, ratio >= 20, "at least 20")
	b.target("peak memory on real charts, in MiB", own.peakMiB, own.peakMiB <= 1024, "at most 1024")
	b.figure("the engine's CPU over wavegen's", floor.cpu.Seconds()/own.cpu.Seconds())
	return nil
}

// coldRender gives the median of some renders that have no cache, and write all of generated/.
func (b *bench) coldRender(dir string, runs int) (cost, error) {
	costs := make([]cost, runs)
	for i := range costs {
		err := os.RemoveAll(filepath.Join(dir, "generated"))
		if err == nil {
			costs[i], err = b.measure(dir, b.wavegen, "render", "--no-cache")
		}
		if err != nil {
			return cost{}, err
		}
	}
	slices.SortFunc(costs, func(x, y cost) int { return cmp.Compare(x.cpu, y.cpu) })
	return costs[len(costs)/2], nil
}

// writeChartFleet gives both tools the same charts and the same values files.
func writeChartFleet(dir string, charts []realcharts.Chart) error {
	files := map[string]string{}
	for _, chart := range charts {
		if err := os.CopyFS(filepath.Join(dir, "services", chart.Name, "chart"), os.DirFS(chart.Dir)); err != nil {
			return err
		}
		files["services/"+chart.Name+"/service.cue"] = fmt.Sprintf("package service\n\nservice: {\n\tnamespace: %q\n\tcritical: %t\n\thelm: path: \"chart\"\n}\n",
			chart.Namespace, chart.Name == "aws-vpc-cni")
	}
	for i := range chartClusters {
		cluster, overrides, releases := fmt.Sprint("c", i), "\tnodeGroups: system: labels: pool: \"system\"\n", "releases:\n"
		for _, chart := range charts {
			values := "clusters/" + cluster + "/" + chart.Name + ".yaml"
			files[values] = chart.Values(cluster)
			overrides += fmt.Sprintf("\tservices: %q: helm: valuesFiles: [%q]\n", chart.Name, chart.Name+".yaml")
			releases += fmt.Sprintf("  - {name: %s, namespace: %s, chart: ./services/%[1]s/chart, values: [%[3]s]}\n", chart.Name, chart.Namespace, values)
		}
		files["clusters/"+cluster+"/cluster.cue"], files["helmfile-"+cluster+".yaml"] = clusterFile(overrides), releases
	}
	return writeFiles(dir, files)
}
