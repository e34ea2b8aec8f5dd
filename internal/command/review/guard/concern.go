package guard

import (
	"cmp"
	"slices"

	"github.com/wavegen-dev/wavegen/internal/command/review/diff"
	"github.com/wavegen-dev/wavegen/internal/compile/order/outline"
	"github.com/wavegen-dev/wavegen/internal/kube"
)

// Concern tells which objects of unchanged services bear on the judging of some changed ones. The others are
// never rendered, so a rule that looks across services must be named here. Its zero value is ready.
type Concern struct {
	names    map[kube.ID]bool    // without a namespace: another service may have, or take over, the object
	kinds    map[kube.ID]bool    // their CRDs give their scope, and the rules for an update
	rescoped map[kube.ID]bool    // kinds whose objects gain or lose their namespace
	roles    map[string][]string // by namespace: the service accounts whose pods may keep an old role
	claims   bool                // they depend on the StorageClasses
}

// Add notes an object that differs. before or after is nil if it is added or removed.
func (c *Concern) Add(id kube.ID, before, after *kube.Object) {
	if c.names == nil {
		c.names, c.kinds, c.rescoped, c.roles = map[kube.ID]bool{}, map[kube.ID]bool{}, map[kube.ID]bool{}, map[string][]string{}
	}
	c.names[nameOf(id)], c.kinds[kindOf(id)] = true, true
	switch o := cmp.Or(after, before); {
	case o.Is("", "PersistentVolumeClaim"):
		c.claims = true
	case o.Is("", "ServiceAccount") && roleOf(before) != roleOf(after):
		c.roles[id.Namespace] = append(c.roles[id.Namespace], id.Name)
	case diff.IsCRD(o) && clusterKind(before) != clusterKind(after):
		c.rescoped[clusterKind(before)], c.rescoped[clusterKind(after)] = true, true
	}
}

// Covers reports whether an object is needed.
func (c *Concern) Covers(o *outline.Object) bool {
	id, d := o.ID, o.Trait().Definition
	return c.names[nameOf(id)] || c.rescoped[kindOf(id)] || (d != nil && c.kinds[kube.ID{Group: d.Group, Kind: d.Kind}]) ||
		(c.claims && id.Group == "storage.k8s.io" && id.Kind == "StorageClass") ||
		slices.ContainsFunc(c.roles[id.Namespace], func(account string) bool { return mayRunAs(o, account) })
}

// mayRunAs is true wherever accountOf could name the account. An outline does not say it of a custom resource.
func mayRunAs(o *outline.Object, account string) bool {
	id := kube.ID{Kind: "ServiceAccount", Namespace: o.ID.Namespace, Name: account}
	return o.Trait().Custom != "" ||
		(o.Pod != nil && (account == "default" || slices.ContainsFunc(o.Needs, func(n outline.Need) bool { return n.ID == id })))
}

func nameOf(id kube.ID) kube.ID { return kube.ID{Group: id.Group, Kind: id.Kind, Name: id.Name} }

func kindOf(id kube.ID) kube.ID { return kube.ID{Group: id.Group, Kind: id.Kind} }

func roleOf(account *kube.Object) string {
	if account == nil {
		return ""
	}
	return account.Annotation(roleAnnotation)
}

// clusterKind is the kind that a CRD defines, if that has no namespace.
func clusterKind(crd *kube.Object) kube.ID {
	if crd == nil || crd.Str("spec", "scope") != "Cluster" {
		return kube.ID{}
	}
	return kube.ID{Group: crd.Str("spec", "group"), Kind: crd.Str("spec", "names", "kind")}
}
