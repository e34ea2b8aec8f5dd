package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// eachRelease runs a test for each directory of testdata/released, whose README says how to add one.
func eachRelease(t *testing.T, test func(t *testing.T, dir string)) {
	t.Parallel()
	repositories, err := filepath.Glob("testdata/released/*/repository")
	if err != nil || len(repositories) == 0 {
		t.Fatalf("no releases: %v", err)
	}
	for _, repository := range repositories {
		dir := filepath.Dir(repository)
		t.Run(filepath.Base(dir), func(t *testing.T) { test(t, dir) })
	}
}

func TestReleasedRepositoryDeploysTheSame(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		released, c := os.DirFS(filepath.Join(dir, "repository")), checkout{t, t.TempDir()}
		if err := os.CopyFS(c.dir, released); err != nil {
			t.Fatal(err)
		}
		need(t, "git")
		c.must("git", "init", "-q", "-b", "main")
		c.commit()
		c.must("wavegen", "render")
		c.must("wavegen", "check", "--base", "HEAD")
		before, after := storedFiles(t, released), storedFiles(t, os.DirFS(c.dir))
		for _, breach := range breaches(before, after) {
			t.Error(breach)
		}
	})
}

func TestReleasedRepositoryAllowsOnlyAdditions(t *testing.T) {
	const app, values = "generated/dev/apps/templates/wave-1/greeter.yaml", "generated/dev/services/greeter/values.yaml"
	before := storedFiles(t, os.DirFS("testdata/released/ccca62c/repository"))
	for _, change := range []struct {
		file, from, to string
		allowed        bool
	}{
		{app, "  labels:\n", "  labels:\n    new: label\n", true},
		{app, "  annotations:\n", "  annotations:\n    new: note\n", true},
		{app, "syncOptions:\n", "syncOptions:\n      - New=true\n", true},
		{"generated/dev/bootstrap/new.yaml", "", "new: file", true},
		{values, "# Generated", "# Written", true},
		{app, "name: dev-greeter", "name: greeter", false},
		{app, "releaseName: hello", "releaseName: greeter", false},
		{app, "CreateNamespace=true", "New=true", false},
		{app, "wavegen.dev/service: greeter", "wavegen.dev/service: other", false},
		{values, "replicas: 2", "replicas: 3", false},
		{"generated/dev/services/api/manifests/new.yaml", "", "new: object", false},
		{"clusters/dev/refs.json", "5432", "5433", false},
	} {
		after := maps.Clone(before)
		after[change.file] = bytes.Replace(before[change.file], []byte(change.from), []byte(change.to), 1)
		if found := breaches(before, after); bytes.Equal(after[change.file], before[change.file]) || (len(found) == 0) != change.allowed {
			t.Errorf("%+v gives %q", change, found)
		}
	}
}

func storedFiles(t *testing.T, root fs.FS) map[string][]byte {
	files := map[string][]byte{}
	if err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" {
			return fs.SkipDir
		}
		if err == nil && !entry.IsDir() {
			files[name], err = fs.ReadFile(root, name)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return files
}

var (
	sourceFile      = regexp.MustCompile(`^generated/[^/]+/services/`)
	bootstrapFile   = regexp.MustCompile(`^generated/[^/]+/bootstrap/`)
	applicationFile = regexp.MustCompile(`^generated/[^/]+/(apps/templates/.*|bootstrap/root)\.yaml$`)
	rootID          = regexp.MustCompile(`^Application [^/]+/(dev|prod)\.`) // of the releases' clusters
	templateAction  = regexp.MustCompile(`(?m): (\{\{.*\}\})$`)
)

// breaches lists what a render changed that an upgrade must not. Equal sources with equal content deploy equal objects.
func breaches(before, after map[string][]byte) []string {
	var found []string
	for name := range after {
		if _, existed := before[name]; !existed && sourceFile.MatchString(name) {
			found = append(found, name+" is new in a source")
		}
	}
	for name, old := range before {
		content, exists := after[name]
		switch {
		case applicationFile.MatchString(name): // its wave, and so its directory, may change
		case !exists:
			found = append(found, name+" is gone")
		case bytes.Equal(old, content), bootstrapFile.MatchString(name):
		case strings.HasPrefix(name, "generated/") && !sourceFile.MatchString(name):
		case !sourceFile.MatchString(name) || !sameYAML(name, old, content):
			found = append(found, name+" has changed")
		}
	}
	current := applications(after)
	for id, old := range applications(before) {
		if current[id] == nil {
			found = append(found, id+" is gone")
		} else {
			found = append(found, losses(id, old, current[id])...)
		}
	}
	return found
}

func sameYAML(name string, a, b []byte) bool {
	left, errLeft := yaml.YAMLToJSON(a)
	right, errRight := yaml.YAMLToJSON(b)
	return path.Ext(name) == ".yaml" && errLeft == nil && errRight == nil && bytes.Equal(left, right)
}

// applications returns the Applications and AppProjects, by kind, namespace and name.
func applications(files map[string][]byte) map[string]map[string]any {
	objects := map[string]map[string]any{}
	for name, content := range files {
		if !applicationFile.MatchString(name) {
			continue
		}
		for document := range strings.SplitSeq(templateAction.ReplaceAllString(string(content), ": '$1'"), "\n---\n") {
			var object map[string]any
			if yaml.Unmarshal([]byte(document), &object) == nil && (object["kind"] == "Application" || object["kind"] == "AppProject") {
				metadata := object["metadata"].(map[string]any)
				objects[fmt.Sprint(object["kind"], " ", metadata["namespace"], "/", metadata["name"])] = object
			}
		}
	}
	return objects
}

// losses lists the differences between two versions of a field, apart from the additions that are allowed.
func losses(at string, old, current any) []string {
	var found []string
	oldFields, _ := old.(map[string]any)
	fields, _ := current.(map[string]any)
	switch field := path.Ext(at); {
	case field == ".labels" || field == ".annotations":
		for key, value := range oldFields {
			if fields[key] == nil || (field == ".labels" && fields[key] != value) {
				found = append(found, at+" has lost "+key)
			}
		}
	case field == ".ignoreDifferences" && old == nil && rootID.MatchString(at):
	case field == ".syncOptions":
		oldOptions, _ := old.([]any)
		options, _ := current.([]any)
		for _, option := range oldOptions {
			if !slices.Contains(options, option) {
				found = append(found, fmt.Sprint(at, " has lost ", option))
			}
		}
	case oldFields != nil && fields != nil:
		both := maps.Clone(oldFields)
		maps.Copy(both, fields)
		for key := range both {
			found = append(found, losses(at+"."+key, oldFields[key], fields[key])...)
		}
	case !reflect.DeepEqual(old, current):
		found = append(found, fmt.Sprintf("%s was %v, and is %v", at, old, current))
	}
	return found
}
