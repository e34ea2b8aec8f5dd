package wiring

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavegen-dev/wavegen/internal/compile/order/outline"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/kube"
	"github.com/wavegen-dev/wavegen/internal/suggest"
)

// alternative is what the cluster has in place of a missing object.
type alternative struct {
	hint      string // empty if there is nothing like it
	slip      bool   // a name is one keystroke away
	namesakes []kube.ID
}

// mostCompared bounds the search for a near name, which would otherwise be quadratic where all of a large namespace is missing.
const mostCompared = 200

func (c *cluster) alternativeTo(id kube.ID) *alternative {
	if known := c.alternatives[id]; known != nil {
		return known
	}
	c.indexNames()
	a := &alternative{}
	c.alternatives[id] = a
	namesakes := c.namesakes[id.Name]
	for _, other := range namesakes[:min(len(namesakes), mostCompared)] {
		if confusable(id, other) {
			a.namesakes = append(a.namesakes, other)
		}
	}
	names := c.names[place{id.Kind, id.Namespace}]
	if len(names) > mostCompared {
		at, _ := slices.BinarySearch(names, id.Name)
		names = names[max(0, at-mostCompared/2):min(len(names), at+mostCompared/2)]
	}
	closest := suggest.Closest(id.Name, names)
	hashed := slices.IndexFunc(names, func(name string) bool { return hasKustomizeHash(name, id.Name) })
	a.slip = closest != "" && isSlip(id.Name, closest) || hashed >= 0
	otherKind := slices.IndexFunc(a.namesakes, func(other kube.ID) bool {
		return other.Kind != id.Kind && (other.Namespace == id.Namespace || other.Namespace == "" || id.Namespace == "")
	})
	switch {
	case hashed >= 0:
		a.hint = fmt.Sprintf("kustomize named it %q, and did not rewrite this field: give it a nameReference, or set disableNameSuffixHash", names[hashed])
	case otherKind >= 0:
		a.hint = fmt.Sprintf("there is %s, of another kind", a.namesakes[otherKind])
	case closest != "":
		a.hint = fmt.Sprintf("the nearest name is %q", closest)
	case len(a.namesakes) > 0 && a.namesakes[0].Kind == id.Kind:
		a.hint = fmt.Sprintf("there is one in the namespace %q", a.namesakes[0].Namespace)
	case id.Namespace == "" && len(names) > 0 && id.Kind != "ClusterRole":
		a.hint = "the cluster has " + finding.Some(names, 6)
	}
	return a
}

// isSlip is false of names that differ in a digit, as those of a series do.
func isSlip(a, b string) bool {
	return max(len(a)-len(b), len(b)-len(a)) <= 1 && suggest.Distance(a, b) == 1 && strings.TrimRight(a, "0123456789") != strings.TrimRight(b, "0123456789")
}

func hasKustomizeHash(name, base string) bool {
	const length, letters = 10, "2456789bcdfghkmt"
	hash, ok := strings.CutPrefix(name, base+"-")
	return ok && len(hash) == length && strings.Trim(hash, letters) == ""
}

// confusable is true of kinds that are taken for each other.
func confusable(a, b kube.ID) bool {
	family := func(kind string) string {
		switch kind {
		case "Secret":
			return "ConfigMap"
		case "StatefulSet", "Rollout", "DaemonSet":
			return "Deployment"
		}
		return strings.TrimPrefix(kind, "Cluster")
	}
	return family(a.Kind) == family(b.Kind)
}

// indexNames waits until something is missing, which on most clusters is never.
func (c *cluster) indexNames() {
	if c.names != nil {
		return
	}
	c.names, c.namesakes = map[place][]string{}, map[string][]kube.ID{}
	for _, s := range c.Services {
		for _, o := range s.Objects {
			for _, id := range append([]kube.ID{c.ID(o)}, o.Makes...) {
				if at := (place{id.Kind, id.Namespace}); id != outline.DefaultIngressClass {
					c.names[at], c.namesakes[id.Name] = append(c.names[at], id.Name), append(c.namesakes[id.Name], id)
				}
			}
		}
	}
	for at, names := range c.names {
		slices.Sort(names)
		c.names[at] = slices.Compact(names)
	}
}
