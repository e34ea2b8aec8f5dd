package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const hostToken = "token-of-the-test"

type posted map[string]any

// codeHost serves the Git repository acme/platform, the parts of GitHub's and GitLab's APIs that the
// pipelines use, and the Applications of a cluster.
type codeHost struct {
	url, bare string

	sync.Mutex
	comments, requests []posted
	applications       string
	settings           []byte // argocd-cm
	beforePush         func() // runs once
}

func newCodeHost(t *testing.T) *codeHost {
	need(t, "git")
	root := t.TempDir()
	h := &codeHost{bare: filepath.Join(root, "acme", "platform.git"), settings: []byte("{}")}
	checkout{t, root}.must("git", "init", "-q", "--bare", "-b", "main", h.bare)
	// More than a page, the last of them a stranger's copy of the marker.
	for id := range 101 {
		h.comments = append(h.comments, posted{"id": id, "body": "<!-- wavegen diff -->", "user": posted{"type": "User"}, "author": posted{"id": 2}})
	}
	git, _ := exec.LookPath("git")
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test"}}
	mux := http.NewServeMux()
	mux.HandleFunc("/acme/", func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != hostToken {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if race := h.beforePush; race != nil && r.FormValue("service") == "git-receive-pack" {
			h.beforePush = nil
			race()
		}
		backend.ServeHTTP(w, r)
	})
	mux.HandleFunc("/apis/argoproj.io/v1alpha1/namespaces/argocd/applications", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, h.applications) })
	mux.HandleFunc("/api/v1/namespaces/argocd/configmaps/argocd-cm", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(h.settings) })
	api := func(pattern string, answer func(r *http.Request, body posted) any) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			body := posted{}
			if err := json.NewDecoder(r.Body).Decode(&body); r.Header.Get("Authorization") != "Bearer "+hostToken || (err != nil && r.Method != http.MethodGet) {
				w.WriteHeader(http.StatusBadRequest)
				return
			}
			_ = json.NewEncoder(w).Encode(answer(r, body))
		})
	}
	collection := func(items *[]posted, list, update string) {
		api("GET "+list, func(r *http.Request, _ posted) any {
			page, _ := strconv.Atoi(r.FormValue("page"))
			rest := (*items)[min(len(*items), max(0, page-1)*100):]
			return slices.DeleteFunc(append([]posted{}, rest[:min(100, len(rest))]...), func(p posted) bool {
				head, _ := strings.CutPrefix(r.FormValue("head")+r.FormValue("source_branch"), "acme:")
				return head != "" && p["head"] != head && p["source_branch"] != head
			})
		})
		api("POST "+list, func(_ *http.Request, body posted) any {
			id := len(*items)
			body["id"], body["iid"], body["number"], body["user"], body["author"] = id, id, id, posted{"type": "Bot"}, posted{"id": 1}
			*items = append(*items, body)
			return body
		})
		api(update+"/{id}", func(r *http.Request, body posted) any {
			id, _ := strconv.Atoi(r.PathValue("id"))
			for field, value := range body {
				(*items)[id][field] = value
			}
			return body
		})
	}
	collection(&h.comments, "/repos/acme/platform/issues/7/comments", "PATCH /repos/acme/platform/issues/comments")
	collection(&h.requests, "/repos/acme/platform/pulls", "PATCH /repos/acme/platform/pulls")
	collection(&h.comments, "/projects/5/merge_requests/7/notes", "PUT /projects/5/merge_requests/7/notes")
	collection(&h.requests, "/projects/5/merge_requests", "PUT /projects/5/merge_requests")
	api("GET /user", func(*http.Request, posted) any { return posted{"id": 1} })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.Lock()
		defer h.Unlock()
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	h.url = server.URL
	return h
}

// with reads or changes the host between requests.
func (h *codeHost) with(use func()) {
	h.Lock()
	defer h.Unlock()
	use()
}

// runs makes the cluster dev report its one service at a commit.
func (h *codeHost) runs(commit, health string) {
	h.with(func() {
		h.applications = fmt.Sprintf(`{"items": [
		{"metadata": {"name": "dev"}, "spec": {"syncPolicy": {"retry": {"refresh": true}}},
			"status": {"sync": {"status": "Synced", "revision": %[1]q}, "health": {"status": %[2]q},
			"resources": [{"kind": "Application", "name": "dev-api", "status": "Synced"}]}},
		{"metadata": {"name": "dev-api", "annotations": {"wavegen.dev/rollout": "independent"}}, "spec": {"source": %[3]s},
			"status": {"sync": {"status": "Synced", "revision": %[1]q, "comparedTo": {"source": %[3]s}},
			"health": {"status": %[2]q, "lastTransitionTime": "2020-01-01T00:00:00Z"}}}]}`,
			commit, health, `{"repoURL": "https://git.example.com/acme/platform.git", "targetRevision": "HEAD"}`)
	})
}
