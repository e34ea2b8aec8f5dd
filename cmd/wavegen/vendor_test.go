package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
)

func init() { scriptCommands["servecharts"] = serveCharts }

// serveCharts runs `servecharts DIR…`, which serves versions of one chart as a Helm repository at $CHARTS.
func serveCharts(ts *testscript.TestScript, _ bool, dirs []string) {
	served, name, entries := ts.MkAbs(".tmp/served"), "", ""
	for _, dir := range dirs {
		loaded, err := loader.LoadDir(ts.MkAbs(dir))
		ts.Check(err)
		file, err := chartutil.Save(loaded, served)
		ts.Check(err)
		name = loaded.Name()
		entries += fmt.Sprintf("  - {version: %s, urls: [%s]}\n", loaded.Metadata.Version, filepath.Base(file))
	}
	ts.Check(os.WriteFile(filepath.Join(served, "index.yaml"), []byte("apiVersion: v1\nentries:\n  "+name+":\n"+entries), 0o666))
	server := httptest.NewServer(http.FileServer(http.Dir(served)))
	ts.Defer(server.Close)
	ts.Setenv("CHARTS", server.URL)
}
