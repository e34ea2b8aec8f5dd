package main

import (
	"bytes"
	"strings"
	"testing"
)

func TestFlagsMustBeUTF8(t *testing.T) {
	const latin1 = "caf\xe9"
	dir := t.TempDir()
	run := func(args ...string) (int, string) {
		var out bytes.Buffer
		return (&cli{stdout: &out, stderr: &out}).run(t.Context(), append([]string{"-C", dir, "--no-cache"}, args...)), out.String()
	}
	if status, out := run("init"); status != exitClean {
		t.Fatal(out)
	}
	for _, args := range [][]string{
		{"init", "other", "--repo-url"},
		{"add", "service", "api", "--image"},
		{"add", "cluster", "prod", "--env"},
		{"set", "hello", "--cluster", "dev", "--value"},
		{"import", "helmfile", "helmfile.yaml", "--repo"},
	} {
		if status, out := run(append(args, "a="+latin1)...); status != exitFailure || !strings.Contains(out, args[len(args)-1]+" is not UTF-8") {
			t.Errorf("%v exits %d: %s", args, status, out)
		}
	}
	if status, out := run("add", "service", "api", "--image", "api:1", "--ca-file", latin1); status != exitClean {
		t.Errorf("a file's name is refused: %s", out)
	}
}
