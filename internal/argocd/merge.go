package argocd

import (
	"encoding/json"
	"slices"
	"strings"
)

// mergeSpec lays the user's fields over wavegen's, in place. Maps merge, and lists replace, but for
// those whose entries guard the service.
func mergeSpec(spec, extra fields) fields {
	for key, value := range extra {
		switch own := spec[key].(type) {
		case fields:
			if more, ok := value.(fields); ok {
				mergeSpec(own, more)
				continue
			}
		case []any:
			if more, ok := value.([]any); ok && key == "syncOptions" {
				value = mergeOptions(own, more)
			} else if ok && key == "ignoreDifferences" {
				value = append(own, more...)
			}
		}
		if spec[key] = withoutZeros(key, value); isZero(key, spec[key]) {
			delete(spec, key)
		}
	}
	return spec
}

// mergeOptions lets the user's Name=value replace wavegen's of that name.
func mergeOptions(own, more []any) []any {
	name := func(option any) string {
		text, _ := option.(string)
		before, _, _ := strings.Cut(text, "=")
		return before
	}
	return append(slices.DeleteFunc(own, func(option any) bool {
		return slices.ContainsFunc(more, func(other any) bool { return name(other) == name(option) })
	}), more...)
}

// withoutZeros drops what Argo CD drops when it stores an Application. A root whose child differed
// from its template in that way would stay OutOfSync.
func withoutZeros(key string, value any) any {
	switch v := value.(type) {
	case fields:
		if key == "valuesObject" || key == "labels" || key == "annotations" || strings.HasSuffix(key, "list") {
			return v
		}
		for name, field := range v {
			if v[name] = withoutZeros(name, field); isZero(name, v[name]) {
				delete(v, name)
			}
		}
	case []any:
		for i, item := range v {
			v[i] = withoutZeros(key, item)
		}
	}
	return value
}

// meaningfulZeros are the fields that Argo CD keeps when they are zero.
var meaningfulZeros = []string{"enabled", "automated", "revisionHistoryLimit", "factor"}

func isZero(key string, value any) bool {
	if value != nil && slices.Contains(meaningfulZeros, key) {
		return false
	}
	switch v := value.(type) {
	case fields:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return value == nil || value == false || value == "" || value == json.Number("0")
}
