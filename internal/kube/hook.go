package kube

import (
	"slices"
	"strings"
)

// Phase is a phase of an Argo CD sync.
type Phase string

// The phases in which an object can be created. Never covers Helm's test and rollback hooks.
const (
	PreSync  Phase = "PreSync"
	Sync     Phase = "Sync"
	PostSync Phase = "PostSync"
	Later    Phase = "Later" // on failure or deletion
	Never    Phase = "Never"
)

// IsHook reports whether Argo CD treats the object as a hook, and so does not track it.
func (o *Object) IsHook() bool { return len(o.hooks()) > 0 }

func (o *Object) hooks() []string {
	names := o.Annotation("argocd.argoproj.io/hook")
	if names == "" {
		names = o.Annotation("helm.sh/hook")
	}
	if names == "" || names == "crd-install" {
		return nil
	}
	return strings.FieldsFunc(names, func(r rune) bool { return r == ',' || r == ' ' })
}

// Phase is the first phase in which Argo CD creates the object.
func (o *Object) Phase() Phase {
	hooks := o.hooks()
	has := func(names ...string) bool {
		return slices.ContainsFunc(hooks, func(hook string) bool { return slices.Contains(names, hook) })
	}
	switch {
	case has("PreSync", "pre-install", "pre-upgrade"):
		return PreSync
	case len(hooks) == 0 || has("Sync"):
		return Sync
	case has("PostSync", "post-install", "post-upgrade"):
		return PostSync
	case has("SyncFail", "PostDelete", "PreDelete", "post-delete", "pre-delete"):
		return Later
	}
	return Never
}
