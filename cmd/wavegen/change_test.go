package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	scriptCommands["git-commit"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		if ts.Exec("git", "rev-parse", "--git-dir") != nil {
			ts.Check(ts.Exec("git", "init", "-q", "-b", "main"))
			ts.Check(os.WriteFile(ts.MkAbs(".gitignore"), []byte("/.tmp\n"), 0o666))
		}
		ts.Check(ts.Exec("git", "add", "-A"))
		ts.Check(ts.Exec("git", "commit", "-qm", "state"))
	}
	scriptCommands["git-reset"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		ts.Check(ts.Exec("git", "reset", "-q", "--hard"))
		ts.Check(ts.Exec("git", "clean", "-qfd"))
	}
	// hide-hashes prints the last output again, without the hashes of commits.
	scriptCommands["hide-hashes"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		text := regexp.MustCompile(`\b[0-9a-f]{8}\b`).ReplaceAllString(ts.ReadFile("stdout"), "HASH")
		fmt.Fprint(ts.Stdout(), text)
	}
	// which VARIABLE PROGRAM finds a program while PATH still has it.
	scriptCommands["which"] = func(ts *testscript.TestScript, _ bool, args []string) {
		found, err := exec.LookPath(args[1])
		ts.Check(err)
		ts.Setenv(args[0], found)
	}
}

// checkout is a Git repository with a cluster prod.
type checkout struct {
	*testing.T
	dir string
}

func newCheckout(t *testing.T, workloads int) checkout {
	c := checkout{t, t.TempDir()}
	c.write("clusters/prod/cluster.cue", defaultCluster)
	for i := range workloads {
		c.write(fmt.Sprintf("services/app%d/service.cue", i), fmt.Sprintf("package service\n\nservice: workload: image: \"app%d:1\"\n", i))
	}
	need(t, "git")
	c.must("git", "init", "-q", "-b", "main")
	return c
}

func (c checkout) write(name, content string) {
	file := filepath.Join(c.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(content), 0o666)); err != nil {
		c.Fatal(err)
	}
}

func (c checkout) try(program string, args ...string) (string, error) {
	cmd := exec.CommandContext(c.Context(), program, args...)
	cmd.Dir = c.dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "XDG_CACHE_HOME="+filepath.Join(c.dir, ".git", "cache"),
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s%s", program, strings.Join(args, " "), err, out, stderr.String())
	}
	return string(out), err
}

func (c checkout) must(program string, args ...string) string {
	c.Helper()
	out, err := c.try(program, args...)
	if err != nil {
		c.Fatal(err)
	}
	return out
}

func (c checkout) commit() {
	c.must("git", "add", "-A")
	c.must("git", "commit", "-qm", "state")
}

func TestFiftyBranchesMerge(t *testing.T) {
	t.Parallel()
	const branches = 50
	c := newCheckout(t, branches)
	c.must("wavegen", "render")
	c.commit()
	c.must("git", "tag", "start")
	for i := range branches {
		name := fmt.Sprint("app", i)
		c.must("git", "checkout", "-q", "-b", name, "start")
		c.must("wavegen", "set", name, "--cluster", "prod", "--image", name+":2")
		c.commit()
	}
	c.must("git", "checkout", "-q", "main")
	for i := range branches {
		c.must("git", "merge", "-q", "--no-edit", fmt.Sprint("app", i))
	}
	c.must("wavegen", "check", "--base", "start", "--strict")
	if out := c.must("wavegen", "diff", "--base", "start", "--format", "json"); strings.Count(out, `:2"`) != branches {
		t.Errorf("not every image has changed:\n%s", out)
	}
}

func TestEditsAtOnceAreAllKept(t *testing.T) {
	t.Parallel()
	const edits = 8
	c := newCheckout(t, 1)
	c.must("wavegen", "render")
	var group sync.WaitGroup
	for i := range edits {
		group.Go(func() {
			if _, err := c.try("wavegen", "set", "app0", "--cluster", "prod", "--value", fmt.Sprintf("workload.env.V%d=kept", i)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	c.must("wavegen", "check")
	if text, _ := os.ReadFile(filepath.Join(c.dir, "clusters/prod/app0.cue")); strings.Count(string(text), "kept") != edits {
		t.Errorf("an edit is lost:\n%s", text)
	}
}

// TestLargeFleet has more services and clusters than are compared at once.
func TestLargeFleet(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, 1)
	for i := range 50 {
		c.write(fmt.Sprintf("services/off%d/service.cue", i), "package service\n\nservice: enabled: false\n")
		c.write(fmt.Sprintf("clusters/c%d/cluster.cue", i), defaultCluster)
	}
	c.commit()
	c.write("clusters/c7/app0.cue", "package cluster\n\ncluster: services: app0: workload: replicas: 2\n")
	if out := c.must("wavegen", "diff"); !strings.Contains(out, "app0 on c7\n") || !strings.Contains(out, "1 service on 1 cluster") {
		t.Errorf("a change to one cluster gives:\n%s", out)
	}
	c.write("services/app0/more.cue", "package service\n\nservice: workload: memory: \"1Gi\"\n")
	if out := c.must("wavegen", "diff"); !strings.Contains(out, "and 42 more\n") || !strings.Contains(out, "1 service on 51 clusters") {
		t.Errorf("a change to a service gives:\n%s", out)
	}
}
