package yamlfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Field is one entry of an Ordered map.
type Field struct {
	Key     string
	Value   any
	Comment string // written above the key; may have several lines
}

// Ordered is a map that is written in the order given.
type Ordered []Field

// Action is a Go template action. It is written as it is, and only by MarshalTemplate.
type Action string

// Marshal writes maps, slices and scalars as block YAML that means the same under YAML 1.1 and
// 1.2, below a comment. No YAML library offers that along with comments and a fixed key order.
func Marshal(comment string, value any) []byte {
	return (&writer{}).document(comment, value)
}

// MarshalTemplate is Marshal for a file under a chart's templates/: Helm runs its Actions, and
// leaves all other text as it is.
func MarshalTemplate(comment string, value any) []byte {
	return (&writer{template: true}).document(comment, value)
}

type writer struct {
	out      []byte
	template bool
}

func (w *writer) document(comment string, value any) []byte {
	w.out = make([]byte, 0, 2<<10)
	w.comment(comment, 0)
	w.block(value, 0, false)
	return slices.Clone(w.out)
}

func (w *writer) text(s string) {
	if w.template {
		s = strings.ReplaceAll(s, "{{", `{{ "{{" }}`)
	}
	w.out = append(w.out, s...)
}

func (w *writer) indent(columns int) {
	for range columns {
		w.out = append(w.out, ' ')
	}
}

func (w *writer) comment(text string, indent int) {
	for line := range strings.Lines(text) {
		w.indent(indent)
		w.text("# " + strings.Map(func(r rune) rune {
			if !unicode.IsPrint(r) || r == '+' {
				return ' '
			}
			return r
		}, strings.TrimSuffix(line, "\n")) + "\n")
	}
}

// block writes a value whose first line starts at the cursor (inline) or still needs its indent.
func (w *writer) block(value any, indent int, inline bool) {
	fields, items := split(value)
	if len(fields)+len(items) == 0 {
		w.scalar(value, indent)
	}
	w.entries(fields, items, indent, inline)
}

func (w *writer) entries(fields Ordered, items []any, indent int, inline bool) {
	for i, item := range items {
		if i > 0 || !inline {
			w.indent(indent)
		}
		w.text("- ")
		w.block(item, indent+2, true)
	}
	for i, field := range fields {
		if i > 0 || !inline {
			w.comment(field.Comment, indent)
			w.indent(indent)
		}
		w.field(field, indent)
	}
}

// longestKey is below the 1024 characters within which YAML looks for a key's colon.
const longestKey = 900

func (w *writer) field(field Field, indent int) {
	key := Quote(field.Key)
	if len(key) > longestKey {
		key = "? " + key + "\n" + strings.Repeat(" ", indent)
	}
	w.text(key)
	if fields, items := split(field.Value); len(fields)+len(items) > 0 {
		w.text(":\n")
		w.entries(fields, items, indent+2, false)
		return
	}
	w.text(": ")
	w.scalar(field.Value, indent+2)
}

func split(value any) (Ordered, []any) {
	switch v := value.(type) {
	case Ordered:
		return v, nil
	case map[string]any:
		return Sorted(v), nil
	case map[string]string:
		return Sorted(v), nil
	case []any:
		return nil, v
	case []string:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = item
		}
		return nil, items
	}
	return nil, nil
}

// Sorted orders a map as a reader expects: what names an object first, the rest by key.
func Sorted[V any](m map[string]V) Ordered {
	keys := slices.AppendSeq(make([]string, 0, len(m)), maps.Keys(m))
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) })
	fields := make(Ordered, len(keys))
	for i, key := range keys {
		fields[i] = Field{Key: key, Value: m[key]}
	}
	return fields
}

func rank(key string) int {
	switch key {
	case "apiVersion":
		return 0
	case "kind":
		return 1
	case "name":
		return 2
	case "namespace":
		return 3
	case "metadata":
		return 4
	}
	return 5
}

func (w *writer) scalar(value any, indent int) {
	switch v := value.(type) {
	case Action:
		w.out = append(w.out, v...)
	case string:
		if indent > 0 && fitsLiteral(v) {
			w.literal(v, indent)
			return
		}
		w.text(Quote(v))
	case nil:
		w.text("null")
	case float64:
		w.text(strconv.FormatFloat(v+0, 'f', -1, 64)) // adding zero drops the sign of -0
	case json.Number:
		w.text(number(v.String()))
	case Ordered, map[string]any, map[string]string:
		w.text("{}")
	case []any, []string:
		w.text("[]")
	case bool, int, int32, int64, uint64:
		w.text(fmt.Sprint(v))
	default:
		panic(fmt.Sprintf("yamlfile: cannot write a %T", value))
	}
	w.text("\n")
}

// number spells out an exponent, which some YAML 1.1 parsers take for text.
func number(digits string) string {
	if !strings.ContainsAny(digits, "eE") {
		return digits
	}
	f, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return digits
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

func (w *writer) literal(s string, indent int) {
	if strings.HasSuffix(s, "\n") {
		w.text("|\n")
	} else {
		w.text("|-\n")
	}
	for line := range strings.Lines(s) {
		if line != "\n" {
			w.indent(indent)
		}
		w.text(strings.TrimSuffix(line, "\n") + "\n")
	}
}

// fitsLiteral reports whether s has several lines and survives as a `|` block.
func fitsLiteral(s string) bool {
	if !strings.Contains(s, "\n") || strings.ContainsAny(s[:1], " \t\n") || magic.Replace(s) != s || !utf8.ValidString(s) {
		return false
	}
	if body := strings.TrimSuffix(s, "\n"); strings.ContainsAny(body[len(body)-1:], " \t\n") {
		return false
	}
	return !strings.ContainsFunc(s, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) })
}

// magic escapes text that a tool acts on wherever it stands: Helm erases the first, and Argo CD
// skips a file that holds the second.
var magic = strings.NewReplacer("<no value>", `\x3cno value>`, "+argocd:skip", `\x2bargocd:skip`)

// Quote returns s as a one-line YAML scalar, bare where no parser could take it for anything else.
func Quote(s string) string {
	if isBare(s) {
		return s
	}
	return magic.Replace(strconv.Quote(strings.ToValidUTF8(s, "\uFFFD")))
}

// units make a number text in every parser, as in 512Mi.
var units = []string{"Ki", "Mi", "Gi", "Ti", "m", "s", "h"}

func isBare(s string) bool {
	if s == "" || s[len(s)-1] == ':' || s[len(s)-1] == ' ' {
		return false
	}
	if _, ok := booleans[s]; ok || strings.EqualFold(s, "null") {
		return false
	}
	if unit := strings.TrimLeft(s, "0123456789"); unit != s {
		return slices.Contains(units, unit)
	}
	for i := range len(s) {
		switch c := s[i]; {
		case c >= 'a' && c <= 'z', c >= 'A' && c <= 'Z', c == '/':
		case i == 0:
			if !strings.HasPrefix(s, "--") || len(s) < 3 || s[2] < 'a' || s[2] > 'z' {
				return false
			}
		case c >= '0' && c <= '9', strings.IndexByte("._-=@ ", c) >= 0:
		case c == ':' && s[i+1] != ' ':
		default:
			return false
		}
	}
	return true
}
