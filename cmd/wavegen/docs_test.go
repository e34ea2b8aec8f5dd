package main

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var codeBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")

func TestGettingStarted(t *testing.T) { followPage(t, "getting-started.md") }

func TestPromotionGuide(t *testing.T) { followPage(t, "promotion-guide.md") }

func TestTemplatesPage(t *testing.T) { followPage(t, "templates.md") }

// followPage follows a page as a reader would. A cue or yaml block is saved under the name in its
// first line. In a console block, each command must print the lines shown below it.
func followPage(t *testing.T, name string) {
	page, err := os.ReadFile("../../docs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	var steps, files strings.Builder
	for i, block := range codeBlock.FindAllStringSubmatch(string(page), -1) {
		switch block[1] {
		case "cue", "yaml":
			name, content, _ := strings.Cut(strings.TrimLeft(block[2], "/# "), "\n")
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
	runScripts(t, params)
}

var shortHash = regexp.MustCompile(`\b[0-9a-f]{8}\b`)

func consoleSteps(command string) string {
	line, output, _ := strings.Cut(command, "\n")
	line = strings.ReplaceAll(line, `"`, "'") // the only quotes that testscript knows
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
			pattern := shortHash.ReplaceAllLiteralString(regexp.QuoteMeta(shown), shortHash.String())
			steps += "stdout '^" + strings.ReplaceAll(pattern, "'", "''") + "$'\n"
		}
	}
	return steps
}

var (
	link        = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

// hasAnchor reports whether a page has a heading to which GitHub gives that anchor.
func hasAnchor(page []byte, anchor string) bool {
	return slices.ContainsFunc(heading.FindAllStringSubmatch(string(page), -1), func(title []string) bool {
		return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == anchor
	})
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, target := range link.FindAllStringSubmatch(string(text), -1) {
			name, anchor := filepath.Join(filepath.Dir(page), cmp.Or(target[1], filepath.Base(page))), target[2]
			if linked, err := os.ReadFile(name); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !hasAnchor(linked, anchor) {
				t.Errorf("%s: %s has no heading #%s", page, name, anchor)
			}
		}
	}
}

// The README's picture is the example's own. -update draws it again.
func TestPictureIsCurrent(t *testing.T) {
	const file = "../../docs/waves.svg"
	drawn, err := exec.CommandContext(t.Context(), "wavegen", "graph", "-C", "../..", "--cluster", "prod", "--format", "svg", "--no-cache").Output()
	if err == nil && *update {
		err = os.WriteFile(file, drawn, 0o666)
	}
	if saved, _ := os.ReadFile(file); err != nil || !bytes.Equal(saved, drawn) {
		t.Errorf("%s is stale; run go test ./cmd/wavegen -update (%v)", file, err)
	}
}
