package status

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestRevertThatCameTooLate(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not on PATH")
	}
	dir := t.TempDir()
	git := func(args ...string) string {
		out, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir, "-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...).Output()
		if err != nil {
			t.Fatalf("git %s: %v", args, err)
		}
		return strings.TrimSpace(string(out))
	}
	git("init")
	git("config", "grep.lineNumber", "true")
	wave := filepath.Join(dir, "platform/apps/templates/wave-0")
	if err := os.MkdirAll(wave, 0o777); err != nil {
		t.Fatal(err)
	}
	commit := func(text string) string {
		if err := os.WriteFile(filepath.Join(wave, "all.yaml"), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		git("add", ".")
		git("commit", "--no-gpg-sign", "--message=Change")
		return git("rev-parse", "HEAD")
	}
	const stays, leaves = "  name: \"prod-a\"\r\n    name: prod-b\n", "  name: prod-b\n"
	first, removal, revert, unknown := commit(stays+leaves), commit(stays), commit(stays+leaves), strings.Repeat("a", 40)

	const doomed, overtaken = "failed: the root still syncs .{7}, and so is about to delete what Git has again: prod-b: end that sync", "progressing: .*: the root takes this commit when"
	for name, c := range map[string]struct{ attempt, newest, operation, entry, metadata, want string }{
		"the revert is seen":        {removal, revert, "", "", "", doomed},
		"the revert is not fetched": {removal, unknown, "", "", "", doomed},
		"the revert is not seen":    {removal, removal, "", "requiresPruning: true", "", "progressing: .*: this attempt deletes b even if a revert follows"},
		"the removal is the newer":  {removal, first, "", "", "", overtaken},
		"the removal is not known":  {unknown, revert, "", "", "", overtaken},
		"nothing was removed":       {first, revert, "", "", "", overtaken},
		"it is still removed":       {removal, unknown, "", "requiresPruning: true", "", overtaken},
		"it is critical":            {removal, revert, "", "", "annotations: {" + critical + "}", overtaken},
		"the attempt has failed":    {removal, revert, "finishedAt: '2030-01-01T11:00:00Z'", "", "", overtaken},
	} {
		root := parse(t, fmt.Sprintf(`{metadata: {name: prod}, spec: {source: {path: platform/apps}}, status: {sync: {status: OutOfSync, revision: %q},
			operationState: {phase: Running, syncResult: {revision: %q}, %s}, resources: [{kind: Application, name: prod-a}, {kind: Application, name: prod-b, %s}]}}`,
			c.newest, c.attempt, c.operation, c.entry))
		children := []application{
			parse(t, "{metadata: {name: prod-a}, status: {"+healthy+"}}"),
			parse(t, "{metadata: {name: prod-b, "+c.metadata+"}, status: {"+healthy+"}}"),
		}
		root.doomed = (&Watcher{Target: Target{dir: wave}}).findDoomed(t.Context(), &root, children)
		r := assess(&root, children, "", noon)
		if got := fmt.Sprintf("%s: %s: %s", r.State, r.Reason, r.Hint); !regexp.MustCompile(c.want).MatchString(got) || !strings.HasSuffix(got, oneLine(root.endCommand())) {
			t.Errorf("%s: got %q, want %q and the command that ends the attempt", name, got, c.want)
		}
	}
}
