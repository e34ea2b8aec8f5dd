package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/yaml"

	"github.com/wavegen-dev/wavegen/e2e/harness"
)

// wavegen must refuse nothing that the API server accepts, and catch 90% of what it refuses.
func TestChecksAgreeWithTheServer(t *testing.T) {
	t.Parallel()
	crd := readTestdata(t, "backup-crd.yaml")
	dryRun := newDryRun(t, crd)
	var variants []variant
	for document := range strings.SplitSeq(readTestdata(t, "sound.yaml"), "\n---\n") {
		var sound map[string]any
		if err := yaml.Unmarshal([]byte(document), &sound); err != nil {
			t.Fatal(err)
		}
		if err := dryRun(sound); err != nil {
			t.Fatalf("the %s is not sound: %v", sound["kind"], err)
		}
		variants = append(append(variants, variant{"none", sound["kind"].(string), sound}), variantsOf(sound)...)
	}
	refusals := wavegenRefusals(t, crd, variants)

	faults, caught := map[string]int{}, map[string]int{}
	for i, v := range variants {
		switch err := dryRun(v.object); {
		case err == nil && refusals[i] != "":
			t.Errorf("the server accepts %s with %s, and wavegen says: %s", v.where, v.slip, refusals[i])
		case err == nil:
		case refusals[i] == "":
			t.Logf("missed %s with %s: %.160s", v.where, v.slip, err)
			faults[v.slip]++
		default:
			faults[v.slip]++
			caught[v.slip]++
		}
	}
	allFaults, allCaught := 0, 0
	for _, name := range slices.Sorted(maps.Keys(faults)) {
		t.Logf("%4d of %4d: %s", caught[name], faults[name], name)
		allFaults, allCaught = allFaults+faults[name], allCaught+caught[name]
	}
	t.Logf("caught %d of %d faults; the server accepts %d other objects", allCaught, allFaults, len(variants)-allFaults)
	if allFaults < 200 || allCaught*10 < allFaults*9 {
		t.Error("that is too few")
	}
}

func readTestdata(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// newDryRun returns the server's verdict on an object, with strict field validation as in kubectl.
func newDryRun(t *testing.T, crd string) func(map[string]any) error {
	server := harness.APIServer(t)
	server.Apply(t, crd)
	var mapper meta.RESTMapper
	harness.Eventually(t, func() error {
		groups, err := restmapper.GetAPIGroupResources(server.Client.Discovery())
		if err == nil {
			mapper = restmapper.NewDiscoveryRESTMapper(groups)
			_, err = mapper.ResourceSingularizer("backups")
		}
		return err
	})
	return func(fields map[string]any) error {
		object := &unstructured.Unstructured{Object: fields}
		kind := object.GroupVersionKind()
		mapping, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
		if err != nil || mapping.GroupVersionKind != kind {
			return fmt.Errorf("no API for %s", kind)
		}
		if object.GetName() == "" {
			return errors.New("an object with no name cannot be applied")
		}
		namespace := ""
		if mapping.Scope == meta.RESTScopeNamespace {
			namespace = "default"
		}
		_, err = server.Dynamic.Resource(mapping.Resource).Namespace(namespace).
			Create(t.Context(), object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict})
		if err != nil && !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) && !apierrors.IsForbidden(err) && !strings.Contains(err.Error(), "name") {
			t.Fatalf("the server gave no verdict: %v", err)
		}
		return err
	}
}

// wavegenRefusals gives wavegen's reason to refuse each variant, or "". Each is a service of its own.
func wavegenRefusals(t *testing.T, crd string, variants []variant) map[int]string {
	refusals := map[int]string{}
	// While a service does not compile, wavegen reports no kind as missing. So those go in a run apart.
	for run, whole := range []bool{true, false} {
		var files strings.Builder
		files.WriteString(serviceFile("crd", `manifests: ["crd.yaml"]`) + "-- services/crd/crd.yaml --\n" + crd)
		for i, v := range variants {
			object := unstructured.Unstructured{Object: v.object}
			if whole == (object.GetAPIVersion() != "" && object.GetKind() != "") {
				encoded, _ := json.Marshal(v.object)
				files.WriteString(serviceFile(fmt.Sprint("v", i), `manifests: ["object.json"]`) + fmt.Sprintf("-- services/v%d/object.json --\n%s\n", i, encoded))
			}
		}
		var report struct {
			Findings []struct{ Severity, Code, Message, Service string }
		}
		result := harness.NewOfflineRepo(t, fmt.Sprint("dry-run-", run), files.String()).Wavegen("check", "--format=json", "--no-cache")
		if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || len(report.Findings) == 0 {
			t.Fatalf("%v: %+v", err, result)
		}
		for _, f := range report.Findings {
			var i int
			refuses := slices.Contains([]string{"invalid-object", "invalid-definition", "removed-api", "unknown-kind"}, f.Code)
			if _, err := fmt.Sscanf(f.Service, "v%d", &i); err == nil && refuses && f.Severity == "error" {
				refusals[i] = f.Message
			}
		}
	}
	return refusals
}
