package argocd

import (
	_ "embed" // for the health checks
	"strconv"
	"strings"

	"github.com/wavegen-dev/wavegen/internal/config"
	"github.com/wavegen-dev/wavegen/internal/tree"
	"github.com/wavegen-dev/wavegen/internal/yamlfile"
)

// Where Argo CD keeps the settings that ordering needs.
const (
	SettingsMap   = "argocd-cm"
	HealthKey     = "resource.customizations.health.argoproj.io_Application"
	ParametersMap = "argocd-cmd-params-cm"
	WaveDelayKey  = "controller.sync.wave.delay.seconds"

	crdHealthKey = "resource.customizations.health.apiextensions.k8s.io_CustomResourceDefinition"
)

// WaveDelay is the seconds that the controller's cache gets to see a wave's new specs. Until it has,
// a child reads as healthy at its old one.
const WaveDelay = 15

// The files that hold the settings. They have a directory of their own, because
// `kubectl apply -f bootstrap/` would take a patch for the whole ConfigMap.
const (
	SettingsPatch   = "bootstrap/argocd/" + SettingsMap + ".patch.yaml"
	ParametersPatch = "bootstrap/argocd/" + ParametersMap + ".patch.yaml"
	ChartValues     = "bootstrap/argocd/values.yaml"
)

var (
	//go:embed health.lua
	healthCheck string
	//go:embed crdhealth.lua
	crdHealthCheck string
)

func settings() fields { return fields{HealthKey: healthCheck, crdHealthKey: crdHealthCheck} }

func parameters() fields { return fields{WaveDelayKey: strconv.Itoa(WaveDelay)} }

func settingsFiles(c *config.Cluster) tree.Files {
	patch := func(name string, data fields) []byte {
		return yamlfile.Marshal(clusterHeader(c), fields{"apiVersion": "v1", "kind": "ConfigMap", "metadata": fields{"name": name}, "data": data})
	}
	return tree.Files{
		SettingsPatch:   patch(SettingsMap, settings()),
		ParametersPatch: patch(ParametersMap, parameters()),
		ChartValues:     yamlfile.Marshal(clusterHeader(c), fields{"configs": fields{"cm": settings(), "params": parameters()}}),
	}
}

// Script is how a health check for Applications compares with wavegen's.
type Script int

// The kinds of script.
const (
	NoScript      Script = iota
	ForeignScript        // someone else's
	ChangedScript        // wavegen's, but edited or of another version
	CurrentScript        // wavegen's, perhaps after lines of the user's own
)

// CompareScript classifies the value of HealthKey. White space does not count.
func CompareScript(script string) Script {
	squeezed := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	mark, _, _ := strings.Cut(healthCheck, ":")
	switch script = squeezed(script); {
	case script == "":
		return NoScript
	case strings.Contains(script, squeezed(healthCheck)):
		return CurrentScript
	case strings.Contains(script, mark):
		return ChangedScript
	}
	return ForeignScript
}
