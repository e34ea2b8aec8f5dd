package yamlfile_test

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"text/template"
	"unicode/utf8"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"pgregory.net/rapid"

	"github.com/wavegen-dev/wavegen/internal/yamlfile"
)

var tricky = []string{
	"", " ", "\n", "\t", "\r", "a", "on", "NO", "y", "~", "null", "1.10", "1e3", "012", "0x1f", "1_000", "12:30", "2026-01-01", ".inf", "=", "<<", "Gi", "m",
	"-", "--", "---", "...", "- ", ": ", ":", " #", "#", "'", `"`, `\`, "{{", "}}", "{", "[", "&", "*", "!", "|", ">", "%", "@", "`", "?",
	"<no value>", "+argocd:skip-file-rendering", "\u0085", "\u2028", "\uFEFF", "\x00", "\x7f", "é", "😀", strings.Repeat("k", 1100),
}

func text() *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(tricky), 0, 5), func(parts []string) string { return strings.Join(parts, "") })
}

func value(depth int) *rapid.Generator[any] {
	options := []*rapid.Generator[any]{text().AsAny(), rapid.Bool().AsAny(), rapid.Float64Range(-1e22, 1e22).AsAny(), rapid.Just[any](nil)}
	if depth > 0 {
		options = append(options, rapid.SliceOfN(value(depth-1), 0, 3).AsAny(), rapid.MapOfN(text(), value(depth-1), 0, 3).AsAny())
	}
	return rapid.OneOf(options...)
}

type fataler interface{ Fatalf(string, ...any) }

// roundTrip requires that Helm reads back what was written, as a values file and out of a template.
func roundTrip(t fataler, comment string, values map[string]any) {
	var rendered bytes.Buffer
	parsed, err := template.New("").Parse(string(yamlfile.MarshalTemplate(comment, values)))
	if err == nil {
		err = parsed.Execute(&rendered, nil)
	}
	if err != nil {
		t.Fatalf("as a template: %v", err)
	}
	for _, written := range [][]byte{yamlfile.Marshal(comment, values), bytes.ReplaceAll(rendered.Bytes(), []byte("<no value>"), nil)} {
		if got, err := loader.LoadValues(bytes.NewReader(written)); err != nil || !reflect.DeepEqual(got, values) {
			t.Fatalf("Helm read %#v (%v) from\n%s\nwant %#v", got, err, written, values)
		}
		documents, err := yamlfile.Parse("values.yaml", written)
		if err != nil || len(documents) != 1 || !bytes.Equal(yamlfile.Marshal("", documents[0].Plain()), yamlfile.Marshal("", values)) {
			t.Fatalf("Parse did not read back (%v)\n%s", err, written)
		}
	}
}

func TestHelmReadsBackWhatIsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		roundTrip(t, text().Draw(t, "comment"), rapid.MapOfN(text(), value(3), 0, 4).Draw(t, "values"))
	})
}

func FuzzRoundTrip(f *testing.F) {
	for _, s := range tricky {
		f.Add(s, "a\n"+s+"\nb")
	}
	f.Fuzz(func(t *testing.T, key, text string) {
		if utf8.ValidString(key) && utf8.ValidString(text) {
			roundTrip(t, text, map[string]any{key: map[string]any{text: []any{text, []any{key}}}, key + "2": text})
		}
	})
}
