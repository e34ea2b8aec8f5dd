package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"sigs.k8s.io/yaml"
)

func init() { scriptCommands["apiserver"] = apiserver }

// apiserver runs `apiserver DIR`, and points KUBECONFIG at it. It answers a GET with the YAML file
// in DIR that has the path's last element for a name.
func apiserver(ts *testscript.TestScript, _ bool, args []string) {
	dir := ts.MkAbs(args[0])
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text, err := os.ReadFile(filepath.Join(dir, r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:]+".yaml"))
		if err != nil || r.Method != http.MethodGet {
			http.NotFound(w, r)
			return
		}
		answer, _ := yaml.YAMLToJSON(text)
		_, _ = w.Write(answer) // wavegen reports a short answer
	}))
	ts.Defer(server.Close)
	ts.Setenv("KUBECONFIG", ts.MkAbs("kubeconfig"))
	ts.Check(os.WriteFile(ts.Getenv("KUBECONFIG"), fmt.Appendf(nil,
		"{current-context: test, contexts: [{name: test, context: {cluster: test}}], clusters: [{name: test, cluster: {server: %q}}]}", server.URL), 0o600))
}
