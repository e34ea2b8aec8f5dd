package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavegen-dev/wavegen/e2e/harness"
)

// settingsChart is a chart in dir whose ConfigMap, named after the release and the chart, shows its settings.
func settingsChart(dir, name string) string {
	return fmt.Sprintf(`
-- %[1]s/Chart.yaml --
apiVersion: v2
name: %[2]s
version: 1.0.0
-- %[1]s/values.yaml --
settings: {keep: 1, user: 1000}
-- %[1]s/templates/settings.yaml --
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-{{ .Chart.Name }}
data:
  settings: {{ toJson .Values.settings | quote }}
`, dir, name)
}

func TestVendoredUmbrellaAndPatchedChartsSync(t *testing.T) {
	t.Parallel()
	var r *harness.Repo
	outer := t
	// The repository's server ends with the subtest, so Argo CD has only Git.
	t.Run("vendor", func(t *testing.T) {
		remote := fmt.Sprintf(`repo: %q, chart: "remote", version: "1.0.0"`, harness.ServeCharts(t, settingsChart("remote", "remote")))
		r = harness.NewRepo(outer, "charts", serviceFile("vendored", `helm: {`+remote+`, values: settings: keep: 2}`)+
			serviceFile("umbrella", `charts: front: {path: "front", values: settings: user: null}`, `charts: back: {`+remote+`}`)+
			settingsChart("services/umbrella/front", "front")+
			serviceFile("patched", `helm: {`+remote+`}`, `patches: [{target: kind: "ConfigMap", patch: data: settings: "patched"}]`))
		r.Wavegen("vendor").OK(t)
	})
	if t.Failed() {
		return
	}
	r.Bootstrap()
	r.WaitSynced()
	for name, want := range map[string]string{
		"vendored-remote": `{"keep":2,"user":1000}`, "umbrella-front": `{"keep":1}`, "umbrella-remote": `{"keep":1,"user":1000}`, "patched-remote": "patched",
	} {
		if got := r.Kubectl(t, "get", "configmap", name, "-n", r.Name, "-o", "jsonpath={.data.settings}"); strings.TrimSpace(got) != want {
			t.Errorf("%s has %s, want %s", name, got, want)
		}
	}
}

func TestUmbrellaWithAChartThatIsNotVendoredSyncs(t *testing.T) {
	t.Parallel()
	remote := fmt.Sprintf(`charts: remote: {repo: %q, version: "1.0.0", values: settings: keep: 2}`, harness.ServeCharts(t, settingsChart("remote", "remote")))
	r := harness.NewRepo(t, "pulled", serviceFile("shop", remote, `charts: front: path: "front"`)+settingsChart("services/shop/front", "front"))
	r.Bootstrap()
	r.WaitSynced()
	if got := r.Kubectl(t, "get", "configmap", "shop-front", "shop-remote", "-n", r.Name, "-o", "jsonpath={..data.settings}"); !strings.Contains(got, `{"keep":1,"user":1000} {"keep":2,"user":1000}`) {
		t.Errorf("the settings are %s", got)
	}
}

func TestRandomPasswordSurvivesCommits(t *testing.T) {
	t.Parallel()
	r := harness.NewRepo(t, "password", serviceFile("db", `helm: {path: "chart", values: round: "1"}`)+settingsChart("services/db/chart", "db")+`
-- services/db/chart/templates/secret.yaml --
apiVersion: v1
kind: Secret
metadata:
  name: db
  labels: {round: {{ quote .Values.round }}}
data:
  password: {{ randAlphaNum 20 | b64enc }}
stringData:
  token: {{ uuidv4 }}
`)
	read := func(path string) string {
		return strings.TrimSpace(r.Kubectl(t, "get", "secret", "db", "-n", r.Name, "-o", "jsonpath={"+path+"}"))
	}
	r.Bootstrap()
	r.WaitSynced()
	first := read(".data")
	if !strings.Contains(first, "password") || !strings.Contains(first, "token") {
		t.Fatalf("the Secret holds %s", first)
	}
	for round := 2; round <= 3; round++ {
		r.Edit("services/db/service.cue", fmt.Sprintf(`round: "%d"`, round-1), fmt.Sprintf(`round: "%d"`, round))
		r.Push()
		r.WaitSynced()
		if label, data := read(".metadata.labels.round"), read(".data"); label != fmt.Sprint(round) || data != first {
			t.Fatalf("after commit %d, the Secret has the label %s and holds %s; it held %s", round, label, data, first)
		}
	}
}
