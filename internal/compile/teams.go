package compile

import (
	"context"
	"slices"

	"github.com/wavegen-dev/wavegen/internal/compile/check"
	"github.com/wavegen-dev/wavegen/internal/compile/config"
	"github.com/wavegen-dev/wavegen/internal/compile/order"
	"github.com/wavegen-dev/wavegen/internal/compile/owners"
	"github.com/wavegen-dev/wavegen/internal/finding"
)

// buildTeams gives each cluster the config.Ground of the teams whose services it runs.
func (p *pipeline) buildTeams(ctx context.Context) error {
	if len(p.Clusters) == 0 {
		return nil
	}
	pending := make([][]Target, len(p.names))
	for _, c := range p.Clusters {
		present := map[string]bool{}
		for _, u := range c.units {
			t := c.Config.Team(u.Team)
			if t == nil {
				continue
			}
			if present[t.Name] = present[t.Name] || u.Node.Enabled; !u.isPreview() && t.Claim(u.Node.Name) == nil {
				c.members = append(c.members, member{t.Name, u.Node.Name})
			}
		}
		for _, t := range c.Config.Teams {
			if i, _ := slices.BinarySearch(p.names, config.Ground(t.Name)); present[t.Name] {
				pending[i] = append(pending[i], Target{Cluster: c})
			}
		}
	}
	return p.runTasks(ctx, p.tasks(pending, 0))
}

// member is a service that is in a team, and that none of the team's patterns matches.
type member struct{ team, service string }

// teamEdges put each team's services after its Namespaces, even those whose objects are not inspected.
func (c *Cluster) teamEdges() []order.Edge {
	var edges []order.Edge
	for _, u := range c.units {
		if t := c.Config.Team(u.Team); t != nil && u.Node.Enabled {
			edges = append(edges, order.Edge{Service: u.Node.Name, After: config.Ground(t.Name), Origin: order.Inferred, Reason: "it is in the team " + t.Name, Pos: u.Node.Pos})
		}
	}
	return edges
}

// bindsService reports whether a finding may come of a team's limits, which the service's own `allow` does not lift.
func (c *Cluster) bindsService(f finding.Finding) bool {
	i, ok := slices.BinarySearch(c.names, f.Service)
	return ok && f.Code == finding.AdmissionDenied && c.units[i].Child != nil &&
		slices.ContainsFunc(c.Config.Teams, func(t *config.Team) bool { return slices.Contains(t.Namespaces, c.units[i].Child.Namespace) })
}

// teamsOn lists the teams whose AppProject a cluster has.
func (c *Cluster) teamsOn() []*config.Team {
	return slices.DeleteFunc(slices.Clone(c.Config.Teams), func(t *config.Team) bool { return c.Service(config.Ground(t.Name)) == nil })
}

// projectConflicts finds AppProjects that would have one name on one Argo CD.
func (p *pipeline) projectConflicts() finding.List {
	var names []check.ProjectName
	for _, c := range p.Clusters {
		names = append(names, check.ProjectName{Cluster: c.Config})
		for _, t := range c.teamsOn() {
			names = append(names, check.ProjectName{Cluster: c.Config, Team: t})
		}
	}
	return check.ProjectConflicts(names)
}

// withGrounds adds to some services the Ground of their teams, without which they do not deploy.
func (r *Result) withGrounds(services []string) []string {
	all := slices.Clone(services)
	for _, c := range r.Clusters {
		for _, name := range services {
			if s := c.Service(name); s != nil && s.Child.Team != "" && !slices.Contains(all, config.Ground(s.Child.Team)) {
				all = append(all, config.Ground(s.Child.Team))
			}
		}
	}
	return all
}

// Owners is what CODEOWNERS should say. It is nil for a run over only some clusters or services, which cannot tell.
func (r *Result) Owners() *owners.Block {
	if !r.options.everyCluster() || len(r.options.Services) > 0 || len(r.Clusters) == 0 {
		return nil
	}
	// A promotion must not change it, so releases count only where no cluster follows services/.
	followed := slices.ContainsFunc(r.Clusters, func(c *Cluster) bool { return c.Config.Releases == "" })
	block := &owners.Block{Prefix: r.Clusters[0].Config.Repo.Path}
	for _, c := range r.Clusters {
		block.Gates = block.Gates || c.Config.ArgoCD.Gated()
		for _, t := range c.Config.Teams {
			block.Add(t.Name, t.Owners, t.Services...)
		}
		for _, m := range c.members {
			if !followed || c.Config.Releases == "" {
				block.Add(m.team, nil, m.service)
			}
		}
	}
	return block
}
