package outline

import (
	"encoding/json"

	"github.com/wavegen-dev/wavegen/internal/kube"
)

// Definition is what a CRD adds to the cluster.
type Definition struct {
	Group, Kind, Plural string
	ClusterScoped       bool
	Versions            []Version // those that are served
}

// Version is one version of a custom kind.
type Version struct {
	Name      string
	OwnStatus bool   // status is a subresource
	Digest    string // of its schema; empty if it has none

	schema string // a cache keeps it apart
}

// Schema is JSON, without descriptions, which are most of a real CRD.
func (v *Version) Schema() string { return v.schema }

// SetSchema completes a version that has come from a cache.
func (v *Version) SetSchema(schema string) { v.schema = schema }

func definitionOf(o *kube.Object) *Definition {
	d := &Definition{
		Group: o.Str("spec", "group"), Kind: o.Str("spec", "names", "kind"), Plural: o.Str("spec", "names", "plural"),
		ClusterScoped: o.Str("spec", "scope") == "Cluster",
	}
	for _, version := range kube.List(o.Fields, "spec", "versions") {
		if kube.Get(version, "served") != true {
			continue
		}
		v := Version{Name: kube.Str(version, "name"), OwnStatus: kube.Map(version, "subresources", "status") != nil}
		if schema := kube.Map(version, "schema", "openAPIV3Schema"); schema != nil {
			encoded, _ := json.Marshal(withoutDescriptions(schema)) // objects hold only what JSON can
			v.schema, v.Digest = string(encoded), digest(encoded)
		}
		d.Versions = append(d.Versions, v)
	}
	return d
}

func withoutDescriptions(value any) any {
	schema, ok := value.(map[string]any)
	if !ok {
		return value
	}
	bare := make(map[string]any, len(schema))
	for keyword, content := range schema {
		switch keyword {
		case "description":
		case "items", "additionalProperties":
			bare[keyword] = withoutDescriptions(content)
		case "properties":
			properties := map[string]any{}
			for name, property := range kube.Map(content) {
				properties[name] = withoutDescriptions(property)
			}
			bare[keyword] = properties
		default:
			bare[keyword] = content
		}
	}
	return bare
}
