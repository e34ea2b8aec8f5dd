//go:build unix

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// manyFiles is a repository whose render writes enough files to be caught in the act.
type manyFiles struct {
	*testing.T
	root     string
	old, new map[string]string
}

func newManyFiles(t *testing.T) *manyFiles {
	m := &manyFiles{T: t, root: t.TempDir()}
	m.write("clusters/prod/cluster.cue", defaultCluster)
	m.define("new")
	m.run(0, "render")
	m.new = m.generated()
	m.define("old")
	m.run(0, "render")
	m.old = m.generated()
	m.define("new")
	return m
}

func (m *manyFiles) write(name, content string) {
	file := filepath.Join(m.root, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(content), 0o666)); err != nil {
		m.Fatal(err)
	}
}

// define changes every object, and renames a few. One is large.
func (m *manyFiles) define(version string) {
	var objects strings.Builder
	for i := range 600 {
		name, value := fmt.Sprint("map", i), version
		if i%100 == 99 {
			name, value = name+version, strings.Repeat(version, 30_000)
		}
		fmt.Fprintf(&objects, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {k: %s}}\n", name, value)
	}
	m.write("services/app/service.cue", "package service\n\nservice: manifests: [\"objects.yaml\"]\n")
	m.write("services/app/objects.yaml", objects.String())
}

func (m *manyFiles) command(args ...string) *exec.Cmd {
	return exec.CommandContext(m.Context(), "wavegen", append(args, "-C", m.root, "--no-cache")...)
}

func (m *manyFiles) run(status int, args ...string) {
	m.Helper()
	cmd := m.command(args...)
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status {
		m.Fatalf("%v: exit status %d, want %d\n%.1000s", args, cmd.ProcessState.ExitCode(), status, out)
	}
}

func (m *manyFiles) generated() map[string]string {
	files := map[string]string{}
	dir := os.DirFS(filepath.Join(m.root, "generated"))
	if err := fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var content []byte
			content, err = fs.ReadFile(dir, name)
			files[name] = string(content)
		}
		return err
	}); err != nil {
		m.Fatal(err)
	}
	return files
}

// signalWhen starts a render, and signals it once reached is true. It reports whether that was in time.
func (m *manyFiles) signalWhen(signal syscall.Signal, reached func() bool) bool {
	cmd, exited := m.command("render"), make(chan error, 1)
	if err := cmd.Start(); err != nil {
		m.Fatal(err)
	}
	go func() { exited <- cmd.Wait() }()
	for !reached() && len(exited) == 0 {
		time.Sleep(50 * time.Microsecond)
	}
	_ = cmd.Process.Signal(signal)
	return <-exited != nil
}

func (m *manyFiles) exists(name string) bool {
	_, err := os.Stat(filepath.Join(m.root, "generated", name))
	return err == nil
}

func TestAKilledRenderLeavesWholeFiles(t *testing.T) {
	t.Parallel()
	m := newManyFiles(t)
	for moment, reached := range map[string]func() bool{
		"while it stages":  func() bool { return m.exists(".wavegen-staging/prod/services/app/manifests/configmap-map0.yaml") },
		"while it commits": func() bool { return !m.exists("prod/services/app/manifests/configmap-map99old.yaml") },
	} {
		if !m.signalWhen(syscall.SIGKILL, reached) {
			t.Logf("%s: the render ended first", moment)
		}
		left := m.generated()
		for name, content := range left {
			if !strings.HasPrefix(name, ".wavegen-staging/") && content != m.old[name] && content != m.new[name] {
				t.Errorf("%s: %s is neither old nor new", moment, name)
			}
		}
		if !maps.Equal(left, m.new) {
			m.run(1, "check")
		}
		m.run(0, "render")
		if !maps.Equal(m.generated(), m.new) || m.exists(".wavegen-staging") {
			t.Errorf("%s: the next render did not mend the tree", moment)
		}
		m.define("old")
		m.run(0, "render")
		m.define("new")
	}
}

func TestAnInterruptedRenderChangesAllOrNothing(t *testing.T) {
	t.Parallel()
	m := newManyFiles(t)
	m.signalWhen(syscall.SIGINT, func() bool { return m.exists(".wavegen-staging") })
	if left := m.generated(); !maps.Equal(left, m.old) && !maps.Equal(left, m.new) {
		t.Error("generated/ is neither old nor new")
	}
}

// A limit on file size fails a write half way, as a full disk does.
func TestAFailedWriteChangesNothing(t *testing.T) {
	t.Parallel()
	need(t, "sh")
	m := newManyFiles(t)
	cmd := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -f 16; exec wavegen render --no-cache -C "$0"`, m.root)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exitFailure || !strings.Contains(string(out), "cannot write generated/") {
		t.Errorf("exit status %d: %s", cmd.ProcessState.ExitCode(), out)
	}
	if !maps.Equal(m.generated(), m.old) {
		t.Error("generated/ has changed")
	}
}

func TestConcurrentRendersBothSucceed(t *testing.T) {
	t.Parallel()
	m := newManyFiles(t)
	done := make(chan error)
	for range 3 {
		go func() { done <- m.command("render").Run() }()
	}
	if err := errors.Join(<-done, <-done, <-done); err != nil || !maps.Equal(m.generated(), m.new) {
		t.Errorf("generated/ is not whole, or: %v", err)
	}
}
