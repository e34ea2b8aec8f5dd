package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite expected output from what the commands print")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"wavegen": main})
}

// TestScripts runs testdata/script/<area>/*.txtar, which specify the command line.
func TestScripts(t *testing.T) {
	areas, err := filepath.Glob("testdata/script/*")
	if err != nil || len(areas) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	for _, area := range areas {
		t.Run(filepath.Base(area), func(t *testing.T) {
			t.Parallel()
			params := scriptParams()
			params.Files, _ = filepath.Glob(filepath.Join(area, "*.txtar"))
			runScripts(t, params)
		})
	}
}

var usesGit = regexp.MustCompile(`(?m)^(exec git |git-commit|three-stages)`)

// runScripts skips those that use Git, where there is none.
func runScripts(t *testing.T, params testscript.Params) {
	if _, err := exec.LookPath("git"); err != nil {
		params.Files = slices.DeleteFunc(params.Files, func(file string) bool {
			script, _ := os.ReadFile(file) // testscript reports one that cannot be read
			return usesGit.Match(script) && t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) { need(t, "git") })
		})
		if len(params.Files) == 0 {
			return
		}
	}
	testscript.Run(t, params)
}

func need(t *testing.T, program string) {
	if _, err := exec.LookPath(program); err != nil {
		t.Skip(program, "is not on PATH")
	}
}

// scriptCommands are the commands that scripts have besides testscript's own. Other test files add to them.
var scriptCommands = map[string]func(*testscript.TestScript, bool, []string){"exits": exits}

func scriptParams() testscript.Params {
	return testscript.Params{Setup: setUpScript, Cmds: scriptCommands, UpdateScripts: *update}
}

const defaultCluster = `package cluster

cluster: {
	env:        "prod"
	region:     "eu-west-1"
	accountID:  "012345678901"
	kubernetes: "1.34"
	repo: url: "https://git.example.com/acme/platform.git"
}
`

// setUpScript gives a script its own home and Git identity, and the cluster prod if it has services
// and no cluster.
func setUpScript(env *testscript.Env) error {
	home := filepath.Join(env.WorkDir, ".tmp", "home")
	for name, value := range map[string]string{
		"HOME": home, "XDG_CACHE_HOME": filepath.Join(home, "cache"), "GIT_CONFIG_NOSYSTEM": "1",
		"GIT_AUTHOR_NAME": "test", "GIT_AUTHOR_EMAIL": "test@example.com",
		"GIT_COMMITTER_NAME": "test", "GIT_COMMITTER_EMAIL": "test@example.com",
	} {
		env.Setenv(name, value)
	}
	if err := os.MkdirAll(home, 0o777); err != nil {
		return err
	}
	services, _ := filepath.Glob(filepath.Join(env.WorkDir, "services"))
	clusters, _ := filepath.Glob(filepath.Join(env.WorkDir, "clusters", "*", "*.cue"))
	if len(services) == 0 || len(clusters) > 0 {
		return nil
	}
	dir := filepath.Join(env.WorkDir, "clusters", "prod")
	return errors.Join(os.MkdirAll(dir, 0o777), os.WriteFile(filepath.Join(dir, "cluster.cue"), []byte(defaultCluster), 0o666))
}

// exits runs `exits STATUS PROGRAM ARGS…`, where a leading ! would take any failure.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit status %d, want %d", got, want)
	}
}
