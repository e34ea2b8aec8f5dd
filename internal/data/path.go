package data

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	plainKey = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`)
	index    = regexp.MustCompile(`^[0-9]+$`)
)

// FormatPath writes a path for a person: helm.values."a.b"[0].
func FormatPath(path []string) string {
	var out strings.Builder
	for i, key := range path {
		if i > 0 && index.MatchString(key) {
			out.WriteString("[" + key + "]")
			continue
		}
		if i > 0 {
			out.WriteByte('.')
		}
		if !plainKey.MatchString(key) {
			key = strconv.Quote(key)
		}
		out.WriteString(key)
	}
	return out.String()
}

var pathStep = regexp.MustCompile(`^(?:\[([0-9]+)\]|\.?("(?:[^"\\]|\\.)*")|\.?((?:[^."\[\\]|\\.)+))`)

// ParsePath reads what FormatPath writes. As in Helm's --set, `\.` is a dot inside a key.
func ParsePath(text string) ([]string, error) {
	var path []string
	for rest := text; rest != ""; {
		step := pathStep.FindStringSubmatch(rest)
		if step == nil {
			return nil, fmt.Errorf(`cannot read the path %q at %q: write it as a.b[0]."c.d"`, text, rest)
		}
		key := step[1] + strings.ReplaceAll(step[3], `\.`, ".")
		if step[2] != "" {
			var err error
			if key, err = strconv.Unquote(step[2]); err != nil {
				return nil, fmt.Errorf("cannot read the key %s in %q", step[2], text)
			}
		}
		path, rest = append(path, key), rest[len(step[0]):]
	}
	return path, nil
}
