package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var codeBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")

// TestGettingStarted follows the page as a reader would. A cue block is saved under the name in its
// first line. In a console block, each command must print the lines shown below it.
func TestGettingStarted(t *testing.T) {
	page, err := os.ReadFile("../../docs/getting-started.md")
	if err != nil {
		t.Fatal(err)
	}
	var steps, files strings.Builder
	for i, block := range codeBlock.FindAllStringSubmatch(string(page), -1) {
		switch block[1] {
		case "cue":
			name, content, _ := strings.Cut(strings.TrimPrefix(block[2], "// "), "\n")
			saved := "block" + strings.Repeat("i", i)
			steps.WriteString("mkdir " + filepath.Dir(name) + "\ncp $WORK/" + saved + " " + name + "\n")
			files.WriteString("-- " + saved + " --\n" + content)
		case "console":
			for _, command := range strings.Split("\n"+block[2], "\n$ ")[1:] {
				steps.WriteString(consoleSteps(command))
			}
		}
	}
	if !strings.Contains(steps.String(), "wavegen render") {
		t.Fatal("the page renders nothing")
	}
	params := scriptParams()
	params.Files = []string{filepath.Join(t.TempDir(), "page.txtar")}
	if err := os.WriteFile(params.Files[0], []byte(steps.String()+files.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, params)
}

func consoleSteps(command string) string {
	line, output, _ := strings.Cut(command, "\n")
	switch {
	case strings.HasPrefix(line, "cd "):
	case strings.Contains(output, ": error: "):
		line = "exits 1 " + line
	default:
		line = "exec " + line
	}
	steps := line + "\n"
	for shown := range strings.Lines(output) {
		if shown = strings.TrimSuffix(shown, "\n"); shown != "" && strings.TrimSpace(shown) != "…" {
			steps += "stdout '^" + strings.ReplaceAll(regexp.QuoteMeta(shown), "'", "''") + "$'\n"
		}
	}
	return steps
}
