package compile

import (
	"context"
	"slices"

	"github.com/wavegen-dev/wavegen/internal/compile/config"
	"github.com/wavegen-dev/wavegen/internal/compile/manifest/helm"
	"github.com/wavegen-dev/wavegen/internal/limit"
)

// Focus steers a run that emits no files, and keeps the objects of only some services.
type Focus struct {
	// Keeps picks the services that keep their Definition and Bundle, if the run builds them. It may be nil.
	Keeps func(cluster, service string) bool
}

func (o Options) keeps(cluster, service string) bool {
	return o.Inspect || (o.Focus != nil && o.Focus.Keeps != nil && o.Focus.Keeps(cluster, service))
}

// version is a service's unit of one round.
type version struct {
	unit         *Unit
	capabilities helm.Capabilities
}

func (c *Cluster) versionsOf(service string) []version {
	if i, ok := slices.BinarySearch(c.names, service); ok {
		return c.versions[i]
	}
	return nil
}

// Unit returns a service's final unit in a run with a Focus. It is nil if the cluster's stage lacks the service.
func (c *Cluster) Unit(service string) *Unit {
	if versions := c.versionsOf(service); len(versions) > 0 {
		return versions[len(versions)-1].unit
	}
	return nil
}

// AlikeToOthers reports whether two versions of a cluster, each from a run with a Focus, are the same to all that
// is decided across clusters: the names of Applications and projects, and CODEOWNERS. Either may be nil.
func AlikeToOthers(a, b *Cluster) bool {
	if a == nil || b == nil || !slices.Equal(a.names, b.names) || a.Config.Fingerprint("", config.Reach{}) != b.Config.Fingerprint("", config.Reach{}) {
		return false
	}
	return slices.Equal(a.members, b.members) && slices.EqualFunc(a.Services, b.Services, func(x, y *Service) bool {
		return x.Child.Service == y.Child.Service && x.Child.Name == y.Child.Name
	})
}

// UnitFor returns the unit, of any round, that the same inputs give under some capabilities; or nil.
func (c *Cluster) UnitFor(service string, capabilities helm.Capabilities) *Unit {
	for _, v := range c.versionsOf(service) {
		if v.unit.Answers.HoldFor(capabilities) {
			return v.unit
		}
	}
	return nil
}

// Inspect gives their Definition and Bundle to the services that a run with a Focus has left without. It checks nothing.
func (r *Result) Inspect(ctx context.Context, wanted func(cluster, service string) bool) error {
	if len(r.Clusters) == 0 {
		return nil
	}
	names := r.Clusters[0].names
	return r.options.Pool().Each(ctx, len(names), func(i int, begin limit.Begin) {
		name := names[i]
		definitions := r.Project.Definitions(name)
		for _, c := range r.Clusters {
			if s := c.Service(name); s != nil && s.Bundle == nil && wanted(c.Config.Name, name) {
				begin(limit.Step{Service: name, Cluster: c.Config.Name})
				last := c.versions[i][len(c.versions[i])-1]
				s.Definition, s.Bundle = rebuild(r.builder, r.Project.Repo, definitions.For(c.Config), Target{Cluster: c, Capabilities: last.capabilities})
			}
		}
	})
}
