package guard

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/wavegen-dev/wavegen/internal/compile/check/apiserver"
	"github.com/wavegen-dev/wavegen/internal/data"
	"github.com/wavegen-dev/wavegen/internal/kube"
)

const rulesKey = "x-kubernetes-validations"

// transitionRules judges a custom resource by the rules of its CRD that read oldSelf.
func (g *inspection) transitionRules(u *update, kind kube.ID) {
	crd := g.cluster.CRDs[kind]
	if crd == nil || (u.before.APIVersion != u.after.APIVersion && crd.Str("spec", "conversion", "strategy") == "Webhook") {
		return
	}
	current := g.transitions(crd, u.after.APIVersion)
	if u.method == serverSide {
		u.nulls(current.source, u.before.Fields, u.after.Fields, nil)
	}
	if !current.hasRules || current.schema() == nil {
		return
	}
	// The object keeps the defaults that it was stored with.
	live := with(u.before.Fields, nil, "status")
	if old := g.old.CRDs[kind]; old != nil {
		if earlier := g.transitions(old, u.before.APIVersion); earlier.schema() != nil {
			live = earlier.schema().Stored(live)
		}
	}
	live = current.schema().Stored(live)
	sent := current.schema().Stored(u.method.send(live, u.before.Fields, with(u.after.Fields, nil, "status")))
	for _, problem := range current.schema().ValidateUpdate(live, sent) {
		what := fmt.Sprintf("changes %s against a rule of its CRD: %s", cmp.Or(data.FormatPath(problem.Path), "the object"), problem.Message)
		if frozen(current.source, problem.Path) {
			what = fmt.Sprintf("changes %s, which is immutable", data.FormatPath(problem.Path))
		}
		u.objections = append(u.objections, objection{path: problem.Path, what: what})
	}
}

// nulls warns of fields that a server-side apply turns to null, which a CRD's schema refuses. It does so
// with an object that loses its last field, unless another manager owns a field in it.
func (u *update) nulls(schema, before, after map[string]any, at []string) {
	for _, key := range slices.Sorted(maps.Keys(after)) {
		field, here := kube.Map(schema, "properties", key), append(slices.Clip(at), key)
		if field == nil {
			field = kube.Map(schema, "additionalProperties")
		}
		old, named := before[key]
		inner, isMap := after[key].(map[string]any)
		nulled := after[key] == nil && (!named || old != nil)
		emptied := isMap && len(inner) == 0 && len(kube.Map(old)) > 0 && field["x-kubernetes-map-type"] != "atomic"
		switch {
		case field["type"] == nil || (len(at) == 0 && (key == "metadata" || key == "status")):
		case (nulled || emptied) && field["nullable"] != true:
			u.objections = append(u.objections, objection{
				path: here, what: fmt.Sprintf("leaves %s empty, which a server-side apply sends as null", data.FormatPath(here)), unsure: true,
				effect:  "the API server refuses the update, and the sync fails, unless a default or another manager fills the field",
				instead: "leave the field out",
			})
		case isMap:
			u.nulls(field, kube.Map(old), inner, here)
		}
	}
}

// transitions is one version of a CRD, with no rules but those for updates.
type transitions struct {
	source   map[string]any
	schema   func() *apiserver.Schema // nil if it does not compile, which invalid-object reports
	hasRules bool
}

type crdVersion struct {
	crd  *kube.Object
	name string
}

func (g *inspection) transitions(crd *kube.Object, apiVersion string) *transitions {
	key := crdVersion{crd, path.Base(apiVersion)}
	if g.schemas[key] == nil {
		t := &transitions{}
		whole := kube.Map(named(kube.List(crd.Fields, "spec", "versions"), key.name), "schema", "openAPIV3Schema")
		t.source = t.trim(with(whole, nil, "properties", "status"), true)
		t.schema = sync.OnceValue(func() *apiserver.Schema {
			encoded, _ := json.Marshal(t.source) // objects hold only what JSON can
			schema, _ := apiserver.NewSchema(string(encoded))
			return schema
		})
		g.schemas[key] = t
	}
	return g.schemas[key]
}

// trim copies a schema with only the rules that compare with the old object. The others are
// invalid-object's, and are slow to compile. No manifest shows the status that a rule at the root may read.
func (t *transitions) trim(schema map[string]any, root bool) map[string]any {
	var rules []any
	for _, rule := range kube.List(schema, rulesKey) {
		if text := kube.Str(rule, "rule"); strings.Contains(text, "oldSelf") && (!root || !strings.Contains(text, "status")) {
			// An expression could put a secret into the message.
			rules, t.hasRules = append(rules, with(kube.Map(rule), nil, "messageExpression")), true
		}
	}
	trimmed := map[string]any{}
	maps.Copy(trimmed, schema)
	trimmed[rulesKey] = rules
	for _, key := range []string{"items", "additionalProperties"} {
		if child := kube.Map(schema, key); child != nil {
			trimmed[key] = t.trim(child, false)
		}
	}
	properties := map[string]any{}
	for name, child := range kube.Map(schema, "properties") {
		properties[name] = t.trim(kube.Map(child), false)
	}
	trimmed["properties"] = properties
	return trimmed
}

// frozen reports whether a field is marked as immutable in the way that Kubernetes documents.
func frozen(schema map[string]any, at []string) bool {
	for _, key := range at {
		schema = kube.Map(schema, "properties", key)
	}
	return len(at) > 0 && slices.ContainsFunc(kube.List(schema, rulesKey), func(rule any) bool {
		text := strings.Join(strings.Fields(kube.Str(rule, "rule")), "")
		return text == "self==oldSelf" || text == "oldSelf==self"
	})
}
