package harness

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/util/argo"
	"k8s.io/apimachinery/pkg/util/yaml"
	kjson "sigs.k8s.io/json"
)

// Emitted returns the Applications in one cluster's output. The test fails unless each Application
// and AppProject decodes strictly into Argo CD's type, and has a spec that Argo CD stores unchanged.
// A child that Argo CD changed would keep its root OutOfSync.
func Emitted(t testing.TB, dir string) []*v1alpha1.Application {
	t.Helper()
	root, err := os.ReadFile(filepath.Join(dir, "bootstrap/root.yaml"))
	must(t, err)
	children := execute(dir, "", nil, "helm", "template", "./apps", "--set-string=revision="+strings.Repeat("1", 40)).OK(t)
	var apps []*v1alpha1.Application
	for documents := yaml.NewYAMLReader(bufio.NewReader(strings.NewReader(string(root) + "---\n" + children))); ; {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return apps
		}
		must(t, err)
		document, err = yaml.ToJSON(document)
		must(t, err)
		var written struct {
			Kind string
			Spec any
		}
		must(t, json.Unmarshal(document, &written))
		switch written.Kind {
		case "AppProject":
			decodeStrictly(t, document, &v1alpha1.AppProject{})
		case "Application":
			app := &v1alpha1.Application{}
			decodeStrictly(t, document, app)
			stored, err := json.Marshal(argo.NormalizeApplicationSpec(&app.Spec))
			must(t, err)
			var spec any
			must(t, json.Unmarshal(stored, &spec))
			if !contains(spec, written.Spec) {
				t.Errorf("Argo CD would change the spec of %s\nwritten: %s\nstored:  %s", app.Name, document, stored)
			}
			apps = append(apps, app)
		}
	}
}

func decodeStrictly(t testing.TB, document []byte, into any) {
	t.Helper()
	loose, err := kjson.UnmarshalStrict(document, into)
	if err = errors.Join(append(loose, err)...); err != nil {
		t.Errorf("%v\nin %s", err, document)
	}
}

// contains allows for fields that Argo CD adds, since its diff does too.
func contains(stored, written any) bool {
	switch written := written.(type) {
	case map[string]any:
		fields, ok := stored.(map[string]any)
		for key, value := range written {
			own, kept := fields[key]
			ok = ok && kept && contains(own, value)
		}
		return ok
	case []any:
		items, ok := stored.([]any)
		ok = ok && len(items) == len(written)
		for i, value := range written {
			ok = ok && contains(items[i], value)
		}
		return ok
	}
	return reflect.DeepEqual(stored, written)
}
