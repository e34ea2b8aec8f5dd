package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// probe is one way to run a command on testdata/secrets.txtar. Its text output must match shows, so that a
// command which stops early cannot pass.
type probe struct{ args, shows string }

// probes must have an entry for every command.
var probes = map[string][]probe{
	"init":        {{"", "."}},
	"add service": {{"added --image registry.example.com/added:1", "added"}},
	"add cluster": {{"added", "added"}},
	"render":      {{"--all-findings", "generated/: "}},
	"check":       {{"--base HEAD", "plain-secret"}},
	"vendor":      {{"", "cannot fetch"}},
	"refs pull":   {{"--cluster prod", `db_url changed from "\(secret\)"`}},
	"refs check":  {{"--cluster prod", "now_sensitive is now sensitive"}},
	"refs list":   {{"", "db_url"}},
	"graph":       {{"--cluster prod", "by-name"}},
	"explain": {
		{"prod/by-name", `over "\(secret\)"`}, {"prod/by-use", `login: "\(secret\)"`}, {"prod/unvendored", "extraObjects"},
		{"prod/allowed", "stringData"}, {"prod/application", "info"}, {"prod/in-file password", "password"},
		{"prod/by-name --objects", "kind: Secret"}, {"prod/workload --objects", "SECRET_KEY"}, {"prod/allowed --objects", "kind: Secret"},
	},
	"objects":          {{"--cluster prod", "kind: Secret"}},
	"diff":             {{"--full", "its Helm values"}, {"--clusters dev,prod", "stringData.password"}},
	"set":              {{"by-name --cluster prod --value password=MARK-set", "password: "}},
	"promote":          {{"by-name --from dev --to prod --value password", "password"}},
	"rollback":         {{"by-name --stage prod", "no stage"}}, // stages/rollback.txtar has a secret in a release
	"history":          {{"by-name", "no releases"}},
	"report":           {{"--base HEAD", "its Helm values"}},
	"versions":         {{"", "by-name"}},
	"preview add":      {{"by-name pr-1 --cluster prod --value password=MARK-set", "by-name-pr-1"}},
	"preview remove":   {{"by-name pr-1", "no preview"}},
	"preview list":     {{"", "no previews"}},
	"import terraform": {{"inputs/state.json --cluster prod", "the value b is sensitive"}},
	"import argocd":    {{"inputs/applications.yaml --cluster prod", "the value url is not marked"}},
	"import flux":      {{"inputs/flux.yaml --cluster prod", "its values in Secret default/new are sensitive"}},
	"import helmfile":  {{"inputs/helmfile.yaml --cluster prod", "the value apiKey is not marked"}},
	"status":           {{"--cluster prod", `me:\*\*\*@`}},
	"version":          {{"", "."}},
}

var (
	// The marker as it is and in base64, and the secret that is a number, also with an exponent.
	anySecret = regexp.MustCompile(`.{0,60}(MARK|` + base64.StdEncoding.EncodeToString([]byte("MAR")) + `S|9\.?081726).{0,30}`)
	sensitive = regexp.MustCompile(`MARKsensitive|9\.?081726`)
)

func TestNoSecretGetsOut(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "index.yaml") {
			http.NotFound(w, r)
			return
		}
		http.Error(w, `{"message": "cannot reach https://me:MARK-server@example.com"}`, http.StatusForbidden)
	}))
	defer server.Close()
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, filepath.Join(home, "cache"))
	}
	t.Setenv("KUBECONFIG", filepath.Join(home, "kubeconfig"))
	plant(t, home, "kubeconfig", fmt.Sprintf("{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: %q}}]}", server.URL))
	sound, broken := plantedRepositories(t, server.URL)

	for _, cmd := range leafCommands((&cli{}).rootCommand()) {
		name := commandName(cmd)
		if len(probes[name]) == 0 {
			t.Errorf("no probe runs %q: add one", name)
		}
		for _, p := range probes[name] {
			for _, format := range formatsOf(cmd) {
				line := fmt.Sprintf("%s %s --format %s", name, p.args, format)
				if output := runPlanted(t, sound, line); format == formatText && !regexp.MustCompile(p.shows).MatchString(output) {
					t.Errorf("%s does not show %q:\n%s", line, p.shows, output)
				}
				runPlanted(t, broken, line)
			}
		}
	}

	cached := filesUnder(t, filepath.Join(home, "cache"))
	for name, content := range cached {
		if found := anySecret.FindString(content); found != "" || strings.Contains(content, "PLAIN") {
			t.Errorf("the cache entry %s holds a value: %q", name, found)
		}
	}
	if len(cached) == 0 {
		t.Error("the cache was not used")
	}

	// What is masked is reported, and every mistake was reached.
	for dir, line := range map[string]string{sound: "title=wavegen plain-secret", broken: "^::error "} {
		report := runPlanted(t, dir, "check --all-findings --format github")
		services, _ := os.ReadDir(filepath.Join(dir, "services"))
		for _, s := range services {
			_, err := os.Stat(filepath.Join(sound, "services", s.Name()))
			if s.Name() != "allowed" && (dir == sound || err != nil) && !regexp.MustCompile(`(?m)`+line+`.*in service `+s.Name()+`\b`).MatchString(report) {
				t.Errorf("the service %s has no finding with %q", s.Name(), line)
			}
		}
	}
	if shown := runIn(t, sound, "explain prod/by-name --objects --show-secrets"); !strings.Contains(shown, "MARK-override") {
		t.Errorf("--show-secrets does not:\n%s", shown)
	}
}

// plantedRepositories makes two work trees. In both, each secret has changed since the last commit.
func plantedRepositories(t *testing.T, server string) (sound, broken string) {
	archive, err := txtar.ParseFile("testdata/secrets.txtar")
	if err != nil {
		t.Fatal(err)
	}
	write := func(dir, marker string, withBroken bool) {
		for _, file := range archive.Files {
			if name, isBroken := strings.CutPrefix(file.Name, "broken/"); withBroken || !isBroken {
				plant(t, dir, name, strings.NewReplacer("SERVER", server, "MARK", marker).Replace(string(file.Data)))
			}
		}
	}
	need(t, "git")
	sound = t.TempDir()
	write(sound, "MARKold", false)
	for _, args := range []string{"init -q --template=", "add .", "-c user.name=test -c user.email=test@example.com commit -qm old"} {
		if output, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", sound}, strings.Fields(args)...)...).CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v: %s", args, err, output)
		}
	}
	write(sound, "MARK", false)
	runIn(t, sound, "render")
	broken = copyOf(t, sound)
	write(broken, "MARK", true)
	return sound, broken
}

func plant(t *testing.T, dir, name, content string) {
	file := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
}

func copyOf(t *testing.T, dir string) string {
	copied := t.TempDir()
	if err := os.CopyFS(copied, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	return copied
}

func filesUnder(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == ".git" || name == "inputs":
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func runIn(t *testing.T, dir, line string) string {
	var output bytes.Buffer
	c := &cli{stdin: strings.NewReader(""), stdout: &output, stderr: &output}
	c.run(t.Context(), append(strings.Fields(line), "-C", dir))
	return output.String()
}

// runPlanted searches a command's output and the files that it writes, and then puts those back.
func runPlanted(t *testing.T, dir, line string) string {
	before := filesUnder(t, dir)
	output := runIn(t, dir, line)
	for _, found := range anySecret.FindAllString(output, 3) {
		t.Errorf("%s prints a secret: %s", line, found)
	}
	for name, content := range filesUnder(t, dir) {
		if old, existed := before[name]; !existed || old != content {
			// Other secrets go where the user has asked, with a warning. The plan of a hand-over is no such place.
			if sensitive.MatchString(content) || strings.HasPrefix(name, "handover/") && anySecret.MatchString(content) {
				t.Errorf("%s writes a secret to %s", line, name)
			}
			if err := os.Remove(filepath.Join(dir, name)); err != nil {
				t.Fatal(err)
			}
			// An empty directory under services/ or clusters/ would count as a definition.
			for parent := filepath.Dir(name); parent != "." && os.Remove(filepath.Join(dir, parent)) == nil; {
				parent = filepath.Dir(parent)
			}
		} else {
			delete(before, name)
		}
	}
	for name, content := range before {
		plant(t, dir, name, content)
	}
	return output
}
