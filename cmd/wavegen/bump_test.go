package main

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// serveVersions is a Helm repository with the chart dns. Version 3.0.0 does not render.
func serveVersions(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/index.yaml" {
		fmt.Fprint(w, "apiVersion: v1\nentries:\n  dns:\n")
		for major := 1; major <= 3; major++ {
			fmt.Fprintf(w, "  - {apiVersion: v2, name: dns, version: %d.0.0, urls: [%[1]d.0.0.tgz]}\n", major)
		}
		return
	}
	version := strings.TrimSuffix(r.URL.Path[1:], ".tgz")
	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	for _, file := range [][2]string{
		{"dns/Chart.yaml", "apiVersion: v2\nname: dns\nversion: " + version + "\n"},
		{"dns/templates/map.yaml", `{{ if eq .Chart.Version "3.0.0" }}{{ fail "no" }}{{ end }}` +
			"\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: dns}\ndata: {version: {{ .Chart.Version }} }\n"},
	} {
		// A failed write shows as a broken download.
		_ = archive.WriteHeader(&tar.Header{Name: file[0], Mode: 0o644, Size: int64(len(file[1]))})
		_, _ = io.WriteString(archive, file[1])
	}
	_, _ = archive.Close(), zipped.Close()
}

func TestBumpOfAVendoredChart(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(serveVersions))
	defer server.Close()
	c := newCheckout(t, 0)
	c.write("clusters/dev/cluster.cue", defaultCluster)
	c.write("services/dns/service.cue", fmt.Sprintf("package service\n\nservice: helm: {repo: %q, chart: \"dns\", version: \"1.0.0\"}\n", server.URL))
	c.must("wavegen", "vendor")
	c.must("wavegen", "render")
	c.commit()

	for flags, want := range map[string]string{
		"2.0.0":                    "add --vendor",
		"3.0.0 --vendor":           "chart-error",
		"4.0.0 --vendor":           "cannot fetch",
		"2.0.0 --vendor --dry-run": "would change",
	} {
		out, _ := c.try("wavegen", strings.Fields("set dns --cluster dev --chart-version "+flags)...)
		if status := c.must("git", "status", "--porcelain"); !strings.Contains(out, want) || status != "" {
			t.Errorf("%s prints\n%s\nand changes\n%s", flags, out, status)
		}
	}
	c.must("wavegen", "set", "dns", "--cluster", "dev", "--chart-version", "2.0.0", "--vendor")
	c.must("wavegen", "promote", "dns", "--from", "dev", "--to", "prod")
	c.must("wavegen", "check", "--base", "HEAD", "--strict")
	if out := c.must("wavegen", "diff"); !strings.Contains(out, "dns on dev, prod\n") || !strings.Contains(out, "data.version") {
		t.Errorf("the diff is\n%s", out)
	}
}
