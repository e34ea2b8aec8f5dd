package vendoring_test

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// upstream is a Git repository, served over HTTP on loopback by Git's own server.
type upstream struct {
	t        *testing.T
	dir, url string
}

func newUpstream(t *testing.T, files map[string]string) *upstream {
	program, err := exec.LookPath("git")
	if err != nil {
		t.Skip("git is not on PATH")
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	home, s := t.TempDir(), plainServer(t)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + home, "GIT_HTTP_EXPORT_ALL=1"}}
	s.intercept(func(w http.ResponseWriter, r *http.Request) bool { backend.ServeHTTP(w, r); return true })
	u := &upstream{t, filepath.Join(home, "addons.git"), s.URL + "/addons.git"}
	must(t, os.Mkdir(u.dir, 0o777))
	u.git("", "init", "-q", "-b", "main")
	u.commit(files)
	return u
}

func (u *upstream) git(input string, args ...string) string {
	u.t.Helper()
	git := exec.CommandContext(u.t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	git.Dir, git.Stdin = u.dir, strings.NewReader(input)
	out, err := git.CombinedOutput()
	if err != nil {
		u.t.Fatalf("git %s: %s", args, out)
	}
	return strings.TrimSpace(string(out))
}

func (u *upstream) commit(files map[string]string) string {
	for name, content := range files {
		write(u.t, filepath.Join(u.dir, name), content)
	}
	u.git("", "add", "-A")
	u.git("", "commit", "-q", "--allow-empty", "-m", "Change")
	return u.git("", "rev-parse", "HEAD")
}

func (u *upstream) at(revision, dir string) string {
	return fmt.Sprintf("git: {url: %q, revision: %q, path: %q}", u.url, revision, dir)
}

func under(dir string, files map[string]string) map[string]string {
	moved := map[string]string{}
	for name, content := range files {
		moved[dir+"/"+name] = content
	}
	return moved
}

func configMap(name, mark string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\ndata:\n  mark: " + mark + "\n"
}

func (p *platform) define(body string) {
	p.write("services/app/service.cue", "package service\nservice: {\n"+body+"\n}\n")
}

var digestInName = regexp.MustCompile(`-[0-9a-f]{8}\b`)

// mustChange is mustVendor, without the digests in names, which depend on the servers' ports.
func (p *platform) mustChange(want string) {
	p.t.Helper()
	if changes, problem := p.vendor(); digestInName.ReplaceAllString(changes, "") != want || problem != "" {
		p.t.Fatalf("got %q %s, want %q", changes, problem, want)
	}
}

// mustDeploy takes each object as name=mark.
func (p *platform) mustDeploy(want string) {
	p.t.Helper()
	result := p.compile()
	if len(result.Findings) > 0 {
		p.t.Fatal(describe(result.Findings))
	}
	var got []string
	for _, o := range result.Cluster("prod").Service("app").Bundle.Objects() {
		got = append(got, o.Name+"="+o.Str("data", "mark"))
	}
	if strings.Join(got, " ") != want {
		p.t.Errorf("got %q, want %q", got, want)
	}
}

// mustPassThrough sees that there is one finding, a warning, and that the Application's spec holds each text.
func (p *platform) mustPassThrough(texts ...string) {
	p.t.Helper()
	result := p.compile()
	if got := describe(result.Findings); len(result.Findings) != 1 || result.Findings.HasErrors() || !strings.Contains(got, "[not-inspected]") {
		p.t.Fatalf("got %q", got)
	}
	c := result.Cluster("prod")
	for _, text := range texts {
		if spec := fmt.Sprint(c.Service("app").Child.Spec(c.Config)); !strings.Contains(spec, text) {
			p.t.Errorf("%s lacks %q", spec, text)
		}
	}
}

func TestBranchStaysAtItsCommitUntilUpdated(t *testing.T) {
	p, u := newPlatform(t), newUpstream(t, under("deploy/app", chartFiles("app", "1.0.0", "first")))
	first := u.commit(map[string]string{"README.md": "not needed"})
	p.define("helm: " + u.at("main", "deploy/app"))
	p.mustPassThrough("path:deploy/app repoURL:"+u.url+" targetRevision:main", "$values/generated/prod")
	p.mustChange("added charts/addons/main")
	p.mustDeploy("app=first")
	if files := fmt.Sprint(p.files()); !strings.Contains(files, "version: 2\n") || !strings.Contains(files, first) || strings.Contains(files, "not needed") {
		t.Errorf("the lock or the files are wrong: %s", files)
	}

	u.commit(under("deploy/app", chartFiles("app", "1.0.0", "second")))
	p.options.Refetch = true
	p.mustChange("unchanged charts/addons/main")
	must(t, os.RemoveAll(filepath.Join(p.root, "charts")))
	p.mustChange("restored charts/addons/main")
	p.mustDeploy("app=first")
	p.options.Update = true
	p.mustChange("updated charts/addons/main")
	p.mustDeploy("app=second")
}

func TestGitRevisions(t *testing.T) {
	p, u := newPlatform(t), newUpstream(t, nil)
	first := u.commit(map[string]string{"a.yaml": configMap("a", "first")})
	u.git("", "tag", "-a", "-m", "Release", "v1.0.0")
	u.git("", "branch", "release/1")
	u.commit(map[string]string{"a.yaml": configMap("a", "second")})
	u.git("", "tag", "v2.0.0")
	for revision, mark := range map[string]string{"HEAD": "second", "v1.0.0": "first", "release/1": "first", "1.x": "first", first: "first", first[:9]: "first"} {
		p.define("remote: " + u.at(revision, "."))
		if _, problem := p.vendor(); problem != "" {
			t.Fatal(revision, problem)
		}
		p.mustDeploy("a=" + mark)
	}
	for revision, want := range map[string]string{"mian": `did you mean "main"`, "v3.0.0": `no branch or tag "v3.0.0"`, strings.Repeat("a", 40): "has no commit aaaa"} {
		p.define("remote: " + u.at(revision, "."))
		p.mustRefuse("services/app/service.cue:3:")
		p.mustRefuse(want)
	}

	p.define("remote: " + u.at("v2.0.0", "."))
	p.vendor()
	u.git("", "tag", "-f", "v2.0.0", first)
	p.options.Refetch = true
	p.mustRefuse("at v2.0.0 has moved")
	p.options.Refetch, p.options.Update = false, true
	p.mustRefuse("at v2.0.0 has moved")
}

func TestBadGitTreesAreRefused(t *testing.T) {
	p, u := newPlatform(t), newUpstream(t, map[string]string{
		"common.yaml": configMap("a", "linked"), "inside/.keep": "", "outside/.keep": "", "empty/README.md": "",
		"escapes/kustomization.yaml": "resources: [../../x.yaml]", "module/kustomization.yaml": "resources: [../third/base]",
		"local/kustomization.yaml": "resources: ['file:///srv/private//base']",
	})
	must(t, os.Symlink("../common.yaml", filepath.Join(u.dir, "inside/a.yaml")))
	write(t, filepath.Join(p.home, "own.yaml"), configMap("a", "private"))
	must(t, os.Symlink(filepath.Join(p.home, "own.yaml"), filepath.Join(u.dir, "outside/a.yaml")))
	u.git("", "update-index", "--add", "--cacheinfo", "160000,"+u.commit(nil)+",third")
	u.git("", "commit", "-q", "-m", "Add a submodule")
	for dir, want := range map[string]string{
		"outside": "a symbolic link leaves the repository", "escapes": "leaves the repository", "module": "needs the submodule third",
		"third/base": "needs the submodule third", "insdie": `did you mean "inside"`, "empty": "holds no chart", "local": "on this machine",
		"../x": "is not inside its source",
	} {
		p.define("remote: " + u.at("main", dir))
		p.mustRefuse(want)
	}
	dots := u.git("040000 tree "+u.git("", "rev-parse", "HEAD:empty")+"\t..\n", "mktree")
	u.git("", "branch", "dots", u.git("", "commit-tree", "-m", "Dots", dots))
	p.define("remote: " + u.at("dots", "."))
	p.mustRefuse("invalid path")

	p.define("remote: " + u.at("main", "inside"))
	p.mustChange("added charts/addons/main")
	p.mustDeploy("a=linked")
}

func TestRemoteDirectoryIsReadAsArgoCDReadsIt(t *testing.T) {
	p, u := newPlatform(t), newUpstream(t, map[string]string{
		"plain/a.yaml": configMap("a", "a"), "plain/b.yml": configMap("b", "b"), "plain/deep/c.yaml": configMap("c", "c"),
		"plain/settings.yaml": "colour: red", "plain/skipped.yaml": "# +argocd:skip-file-rendering\n" + configMap("d", "d"),
		"code/main.jsonnet": "{}",
	})
	p.define("remote: " + u.at("main", "plain"))
	p.mustChange("added charts/addons/main")
	p.mustDeploy("a=a b=b")
	p.define("remote: {recurse: true, exclude: \"b.*\", " + u.at("main", "plain") + "}")
	p.mustPassThrough("directory:map[exclude:b.* recurse:true]")
	p.vendor()
	p.mustDeploy("a=a c=c")
	p.define("remote: " + u.at("main", "code"))
	p.vendor()
	p.mustPassThrough("targetRevision:" + u.git("", "rev-parse", "HEAD"))
}

func TestIgnoreRuleThatHidesVendoredFiles(t *testing.T) {
	p, s, u := newPlatform(t), plainServer(t), newUpstream(t, map[string]string{".gitignore": "*.log\ncharts/\n"})
	p.root = u.dir
	p.cluster("prod", "")
	s.publish("app", "1.0.0", "first")
	p.service("app", s.URL, "app", "1.0.0")
	if got := p.warnings(); !strings.Contains(got, `.gitignore:2: the rule "charts/" hides`) {
		t.Errorf("got %q", got)
	}
	p.write(".gitignore", "charts/\n!/charts/\n!/charts/**\n")
	must(t, os.RemoveAll(filepath.Join(p.root, "charts")))
	if got := p.warnings(); got != "" {
		t.Errorf("after the fix, got %q", got)
	}
}
