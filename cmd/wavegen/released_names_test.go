package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/cuecontext"
	cueparser "cuelang.org/go/cue/parser"
	"github.com/rogpeppe/go-internal/testscript"
)

var (
	recordSource  = flag.String("record-source", "", "the source `DIR` of a release whose missing lists are to be written")
	recordProgram = flag.String("record-program", "", "the `DIR` that holds that release's wavegen")
)

// promised reads one of a release's lists. One that is missing is first recorded, if the flags ask for that.
func promised(file string, record func() []string) ([]string, error) {
	if _, err := os.Stat(file); err != nil && *recordSource != "" {
		lines := slices.Compact(slices.Sorted(slices.Values(record())))
		if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(strings.Join(lines, "\n")+"\n"), 0o666)); err != nil {
			return nil, err
		}
	}
	text, err := os.ReadFile(file)
	return strings.Split(strings.TrimSpace(string(text)), "\n"), err
}

func TestReleasedNamesRemain(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		for file, list := range map[string]func(*testing.T, string) []string{"codes.txt": findingCodes, "schema.txt": schemaFields, "go.txt": exportedNames} {
			want, err := promised(filepath.Join(dir, file), func() []string { return list(t, *recordSource) })
			if err != nil {
				t.Fatal(err)
			}
			have := list(t, "../..")
			for _, name := range want {
				if !slices.Contains(have, name) {
					t.Errorf("%s: %q is gone", file, name)
				}
			}
		}
	})
}

// findingCodes reads the manual's page, which another test holds to the code.
func findingCodes(t *testing.T, source string) (codes []string) {
	page, err := os.ReadFile(filepath.Join(source, "docs/findings.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, heading := range regexp.MustCompile("(?m)^### `?([a-z-]+)").FindAllSubmatch(page, -1) {
		codes = append(codes, string(heading[1]))
	}
	return codes
}

func schemaFields(t *testing.T, source string) (fields []string) {
	instance := build.NewContext().NewInstance("schema", nil)
	files, _ := filepath.Glob(filepath.Join(source, "schema", "*.cue"))
	for _, file := range files {
		syntax, err := cueparser.ParseFile(file, nil)
		if err == nil {
			err = instance.AddSyntax(syntax)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	schema := cuecontext.New().BuildInstance(instance)
	if err := schema.Err(); err != nil {
		t.Fatal(err)
	}
	var walk func(at string, value cue.Value, depth int)
	walk = func(at string, value cue.Value, depth int) {
		if depth > 12 { // a definition may hold itself
			return
		}
		for step, selector := range map[string]cue.Selector{"[]": cue.AnyIndex, ".NAME": cue.AnyString} {
			if item := value.LookupPath(cue.MakePath(selector)); item.Exists() && item.IncompleteKind() != cue.TopKind {
				walk(at+step, item, depth+1)
			}
		}
		for field, err := value.Fields(cue.Optional(true), cue.Definitions(true)); err == nil && field.Next(); {
			if field.Selector().LabelType() != cue.IndexLabel {
				name := strings.TrimPrefix(at+"."+strings.TrimRight(field.Selector().String(), "?!"), ".")
				fields = append(fields, name)
				walk(name, field.Value(), depth+1)
			}
		}
	}
	walk("", schema, 0)
	return fields
}

// exportedNames lists what another module can import.
func exportedNames(t *testing.T, source string) (names []string) {
	for _, pattern := range []string{"*.go", "*/*.go"} {
		files, _ := filepath.Glob(filepath.Join(source, pattern))
		for _, name := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			if file.Name.Name == "main" || !ast.FileExports(file) {
				continue
			}
			ast.Inspect(file, func(node ast.Node) bool {
				var declared []*ast.Ident
				switch n := node.(type) {
				case *ast.ValueSpec:
					declared = n.Names
				case *ast.Field:
					declared = n.Names
				case *ast.TypeSpec:
					declared = append(declared, n.Name)
				case *ast.FuncDecl:
					names = append(names, file.Name.Name+"."+n.Name.Name)
					return false
				}
				for _, ident := range declared {
					names = append(names, file.Name.Name+"."+ident.Name)
				}
				return true
			})
		}
	}
	return names
}

func TestReleasedFlagsAreAccepted(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		lines, err := promised(filepath.Join(dir, "flags.txt"), func() []string { return flagsInHelp(t, "") })
		if err != nil {
			t.Fatal(err)
		}
		samples := map[string]string{"TIME": "1m", "MIB": "64", "PORT": "80", "NAME=URL": "a=b"}
		for _, line := range lines {
			name, usage, _ := strings.Cut(line, ": ")
			args := strings.Fields(usage)
			if len(args) == 2 {
				args[1] = cmp.Or(samples[args[1]], args[1])
			}
			cmd, rest, err := (&cli{}).rootCommand().Find(slices.Concat(strings.Fields(name)[1:], args))
			if err == nil {
				err = cmd.ParseFlags(rest)
			}
			if err != nil || cmd.CommandPath() != name || cmd.Flags().NArg() > 0 {
				t.Errorf("%s is not accepted: %v", line, err)
			}
		}
	})
}

var (
	flagInHelp    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[a-z-]+)( \S+)?  `)
	commandInHelp = regexp.MustCompile(`(?m)^  ([a-z]+) +[A-Z]`)
)

// flagsInHelp lists each flag of a command of the release, and of those below it, as "wavegen set: --image IMAGE".
func flagsInHelp(t *testing.T, command string) (lines []string) {
	help, err := exec.CommandContext(t.Context(), filepath.Join(*recordProgram, "wavegen"), strings.Fields(command+" --help")...).Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range flagInHelp.FindAllStringSubmatch(string(help), -1) {
		for _, name := range match[1:3] {
			if name != "" && match[2] != "--help" {
				lines = append(lines, "wavegen"+command+": "+name+match[3])
			}
		}
	}
	for _, match := range regexp.MustCompile(`(?s)Available Commands:.*?\n\n`).FindAllString(string(help), 1) {
		for _, sub := range commandInHelp.FindAllStringSubmatch(match, -1) {
			if sub[1] != "help" && sub[1] != "completion" { // Cobra's own
				lines = append(lines, flagsInHelp(t, command+" "+sub[1])...)
			}
		}
	}
	return lines
}

// TestReleasedScriptStillRuns runs each command in the release's repository, for its exit status and JSON fields.
func TestReleasedScriptStillRuns(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		params := testscript.Params{Files: []string{filepath.Join(dir, "commands.txtar")}, Cmds: maps.Clone(scriptCommands)}
		params.Setup = func(env *testscript.Env) error {
			if *recordProgram != "" {
				env.Setenv("PATH", *recordProgram+string(filepath.ListSeparator)+env.Getenv("PATH"))
			}
			return cmp.Or(os.CopyFS(env.WorkDir, os.DirFS(filepath.Join(dir, "repository"))), setUpScript(env))
		}
		// `fields NAME` wants the fields of json/NAME.txt in the last output.
		params.Cmds["fields"] = func(ts *testscript.TestScript, _ bool, args []string) {
			var output any
			ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &output))
			have := jsonFields("", output)
			want, err := promised(filepath.Join(dir, "json", args[0]+".txt"), func() []string { return have })
			ts.Check(err)
			if gone := slices.DeleteFunc(want, func(field string) bool { return slices.Contains(have, field) }); len(gone) > 0 {
				ts.Fatalf("these fields are gone: %q", gone)
			}
		}
		runScripts(t, params)
	})
}

// usersData are the JSON fields whose content is the user's, and not wavegen's.
var usersData = []string{".value", ".old", ".new", ".content", ".contents"}

// jsonFields lists the path of each field, with the type of those that hold one value.
func jsonFields(at string, value any) (fields []string) {
	if value == nil || slices.Contains(usersData, path.Ext(at)) {
		return []string{at}
	}
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			fields = append(fields, jsonFields(at+"."+key, item)...)
		}
	case []any:
		fields = append(fields, at+"[]")
		for _, item := range v {
			fields = append(fields, jsonFields(at+"[]", item)...)
		}
	default:
		fields = append(fields, fmt.Sprintf("%s %T", at, v))
	}
	return fields
}
