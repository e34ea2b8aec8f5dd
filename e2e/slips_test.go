package e2e

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A slip is a way in which people get YAML wrong. It knows nothing of Kubernetes or of wavegen's
// rules: it is tried on every field, and the API server says which results are faults.
// It changes the field key of parent, whose own parent is above, and reports whether it applied.
type slip func(above, parent map[string]any, key string) bool

func onText(change func(string) any) slip {
	return func(_, parent map[string]any, key string) bool {
		text, ok := parent[key].(string)
		if list, isList := parent[key].([]any); isList {
			if text, ok = list[0].(string); ok && text != "" && change(text) != text {
				list[0] = change(text)
				return true
			}
			return false
		}
		if ok && text != "" {
			parent[key] = change(text)
		}
		return ok && parent[key] != text
	}
}

func onNumber(change func(float64) any) slip {
	return func(_, parent map[string]any, key string) bool {
		number, ok := parent[key].(float64)
		if ok {
			parent[key] = change(number)
		}
		return ok
	}
}

func onList(change func([]any) any) slip {
	return func(_, parent map[string]any, key string) bool {
		list, ok := parent[key].([]any)
		if ok {
			parent[key] = change(list)
		}
		return ok
	}
}

func dropLetter(text string) string { return text[:len(text)/2] + text[len(text)/2+1:] }

var slips = map[string]slip{
	"a letter missing from a key": func(_, parent map[string]any, key string) bool {
		parent[dropLetter(key)] = parent[key]
		delete(parent, key)
		return true
	},
	"a line indented too little": func(above, parent map[string]any, key string) bool {
		if _, taken := above[key]; above == nil || taken {
			return false
		}
		above[key] = parent[key]
		delete(parent, key)
		return true
	},
	"a line left out": func(_, parent map[string]any, key string) bool {
		delete(parent, key)
		return true
	},
	"a letter missing from a value": onText(func(text string) any { return dropLetter(text) }),
	"an unset variable":             onText(func(string) any { return "" }),
	"a placeholder left in":         onText(func(string) any { return "${VALUE}" }),
	"a stray space":                 onText(func(text string) any { return text + " " }),
	"the wrong case": onText(func(text string) any {
		if lower := strings.ToLower(text); lower != text {
			return lower
		}
		return strings.ToUpper(text[:1]) + text[1:]
	}),
	"quotes left off": onText(func(text string) any {
		var bare any = text
		_ = json.Unmarshal([]byte(text), &bare)
		return bare
	}),
	"a number in quotes":   onNumber(func(n float64) any { return strconv.Itoa(int(n)) }),
	"a zero":               onNumber(func(float64) any { return 0 }),
	"a digit too many":     onNumber(func(n float64) any { return n * 10 }),
	"-1 for no limit":      onNumber(func(float64) any { return -1 }),
	"a dash left out":      onList(func(list []any) any { return list[0] }),
	"an item pasted twice": onList(func(list []any) any { return append(list, list[0]) }),
}

// variant is a sound object after one slip.
type variant struct {
	slip, where string
	object      map[string]any
}

func variantsOf(sound map[string]any) []variant {
	var variants []variant
	for _, path := range fieldPaths(sound, nil) {
		for _, name := range slices.Sorted(maps.Keys(slips)) {
			var object, above, parent map[string]any
			encoded, _ := json.Marshal(sound)
			_ = json.Unmarshal(encoded, &object)
			var at any = object
			for _, step := range path {
				if list, ok := at.([]any); ok {
					i, _ := strconv.Atoi(step)
					at = list[i]
				} else {
					above, parent = parent, at.(map[string]any)
					at = parent[step]
				}
			}
			if slips[name](above, parent, path[len(path)-1]) {
				variants = append(variants, variant{name, sound["kind"].(string) + " " + strings.Join(path, "."), object})
			}
		}
	}
	return variants
}

func fieldPaths(value any, path []string) [][]string {
	var paths [][]string
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			at := slices.Concat(path, []string{key})
			paths = append(append(paths, at), fieldPaths(v[key], at)...)
		}
	case []any:
		for i, item := range v {
			paths = append(paths, fieldPaths(item, slices.Concat(path, []string{strconv.Itoa(i)}))...)
		}
	}
	return paths
}
