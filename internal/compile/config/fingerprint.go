package config

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"github.com/wavegen-dev/wavegen/internal/data"
)

// Reach is what a service takes from a cluster, besides its own overrides and the fields that all services share.
type Reach struct {
	Bases []string   // the services that it extends
	Paths [][]string // in the cluster's optIn fields: a whole field, or one of its entries
	// Services says that it depends on which other services there are.
	Services bool
}

// optIn are the fields of a cluster that bear only on the services, and rules, whose files name them.
var optIn = []string{"refs", "removed", "vars"}

// ReachOf is the Reach of a definition that is held to some rules, which may be nil.
func ReachOf(d *Definition, rules *Rules) Reach {
	reach, uses := Reach{Bases: d.Bases()}, d.Uses
	for each := d; each != nil; each = each.base {
		reach.Services = reach.Services || each.abridged
	}
	if rules != nil {
		uses = slices.Concat(uses, rules.uses)
	}
	for _, use := range uses {
		for _, field := range optIn {
			if len(use.Path) == 0 {
				reach.Paths = append(reach.Paths, []string{field})
			} else if use.Path[0] == field {
				reach.Paths = append(reach.Paths, use.Path[:min(2, len(use.Path))])
			}
		}
	}
	slices.SortFunc(reach.Paths, slices.Compare)
	reach.Paths = slices.CompactFunc(reach.Paths, slices.Equal)
	return reach
}

// Fingerprint identifies all that a cluster contributes to one service, lines included, since
// findings name them. What only other services read is no part of it.
func (c *Cluster) Fingerprint(service string, reach Reach) [sha256.Size]byte {
	c.digest.Do(func() {
		shared := c.Tree
		c.digest.fields = map[string]func() [sha256.Size]byte{}
		for _, field := range optIn {
			c.digest.fields[field] = sync.OnceValue(func() [sha256.Size]byte { return sha256.Sum256(appendNode(nil, c.Tree.Get(field))) })
			shared = shared.With(field, nil)
		}
		c.digest.services = sync.OnceValue(func() [sha256.Size]byte { return sha256.Sum256(fmt.Append(nil, c.serviceNames)) })
		h := sha256.New()
		fmt.Fprintf(h, "%q %q %q %q\n", c.Name, c.Releases, c.teamNames, c.Trusts())
		h.Write(appendNode(nil, shared))
		for _, t := range c.Teams {
			h.Write(appendNode(nil, t.Tree))
		}
		h.Sum(c.digest.sum[:0])
	})
	layers := c.Lineage(service, reach.Bases)
	if len(layers)+len(reach.Paths) == 0 && !reach.Services {
		return c.digest.sum
	}
	all := append(make([]byte, 0, 256), c.digest.sum[:]...)
	for _, path := range reach.Paths {
		if len(path) > 1 {
			all = appendNode(all, c.Tree.Get(path...))
		} else {
			whole := c.digest.fields[path[0]]()
			all = append(all, whole[:]...)
		}
	}
	if reach.Services {
		names := c.digest.services()
		all = append(all, names[:]...)
	}
	for _, l := range layers {
		all = appendNode(fmt.Appendln(all, l.Every, l.problems), l.Tree)
	}
	return sha256.Sum256(all)
}

// appendNode gives other bytes for any other tree, or for the same one on other lines.
func appendNode(to []byte, n *data.Node) []byte {
	if n == nil {
		return append(to, 0)
	}
	to = appendText(appendText(append(to, 1, byte(n.Kind)), n.Text), n.Pos.File)
	for _, number := range [...]int{n.Pos.Line, n.Pos.Column, len(n.Items), len(n.Fields)} {
		to = binary.AppendVarint(to, int64(number))
	}
	for _, item := range n.Items {
		to = appendNode(to, item)
	}
	if len(n.Fields) > 0 {
		for _, key := range n.Keys() {
			to = appendNode(appendText(to, key), n.Fields[key])
		}
	}
	return to
}

func appendText(to []byte, text string) []byte {
	return append(binary.AppendVarint(to, int64(len(text))), text...)
}

// Preview makes a cluster one of another Kubernetes version, before anything has read it.
func (c *Cluster) Preview(kubernetes string) {
	c.Kubernetes = kubernetes
	c.Tree = c.Tree.With("kubernetes", data.From(kubernetes, c.Tree.At("kubernetes")))
}
