package check

import (
	"fmt"

	"github.com/wavegen-dev/wavegen/internal/compile/config"
	"github.com/wavegen-dev/wavegen/internal/finding"
)

// ApplicationName is the name of a root Application, which has no Service, or of a child.
type ApplicationName struct {
	Name    string
	Cluster *config.Cluster
	Service string
	Pos     finding.Pos
}

func (a ApplicationName) owner() string {
	if a.Service == "" {
		return "the root of " + a.Cluster.Name
	}
	return fmt.Sprintf("%s on %s", a.Service, a.Cluster.Name)
}

// NameConflicts finds Applications that would have one name on one Argo CD.
func NameConflicts(names []ApplicationName) finding.List {
	type key struct{ namespace, name string }
	taken := make(map[key][]*ApplicationName, len(names))
	var findings finding.List
	for i, a := range names {
		k := key{a.Cluster.ArgoCD.Namespace, a.Name}
		for _, b := range taken[k] {
			if f, ok := nameConflict(a, *b); ok && !a.Cluster.Allow[string(f.Code)].Covers(f.Subject) && !b.Cluster.Allow[string(f.Code)].Covers(f.Subject) {
				findings = append(findings, f)
			}
		}
		taken[k] = append(taken[k], &names[i])
	}
	return findings
}

func nameConflict(a, b ApplicationName) (finding.Finding, bool) {
	f := finding.Errorf(finding.NameConflict, a.Pos, "the Application name %q is that of both %s and %s", a.Name, b.owner(), a.owner()).
		WithHint("give one of them an applicationName").AboutObject("Application", "", a.Name)
	f.Cluster, f.Service = a.Cluster.Name, a.Service
	ok := clash(&f, a.Cluster, b.Cluster)
	return f, ok
}

// clash reports whether two clusters may have one Argo CD, and puts any doubt of that into the finding.
func clash(f *finding.Finding, a, b *config.Cluster) bool {
	aOnHub, bOnHub := a.OnHub(), b.OnHub()
	switch {
	case a == b:
	case config.IsARN(a.Server) || config.IsARN(b.Server): // an ARN says which Argo CD it is
		return a.ArgoCDServer() == b.ArgoCDServer()
	case aOnHub && bOnHub:
		f.Hint += ", or allow name-conflict on the cluster if they have different hubs"
	case aOnHub != bOnHub: // the cluster that runs its own Argo CD may be the other's hub
		f.Severity = finding.Warning
	default:
		return false
	}
	return true
}
