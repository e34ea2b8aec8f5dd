package check

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/wavegen-dev/wavegen/internal/compile/order/outline"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/kube"
	"github.com/wavegen-dev/wavegen/internal/suggest"
)

// eksGroups are API groups that EKS or its default add-ons install.
var eksGroups = []string{"crd.k8s.amazonaws.com", "vpcresources.k8s.aws", "networking.k8s.aws", "eks.amazonaws.com"}

// unknownKind finds an object whose API the cluster would not serve.
func unknownKind(w Whole, _ *outline.Service, o *outline.Object) finding.List {
	api, builtin := kube.Builtin(o.APIVersion, o.ID.Kind)
	wasRemoved := api.Removed != 0 && w.Version.Minor >= api.Removed
	if (builtin && (api.ServedIn(w.Version) || wasRemoved)) || len(w.KindSources(o.APIVersion, o.ID.Kind)) > 0 {
		return nil
	}
	f := finding.Errorf(finding.UnknownKind, o.Pos, "%s: nothing on the cluster serves %s %s", name(o), o.APIVersion, o.ID.Kind).
		Because(o.APIVersion + "/" + o.ID.Kind)
	spelling := likelyAPI(w, o)
	switch d := w.Definition(o.ID.Group, o.ID.Kind); {
	case builtin && !api.ExistsIn(w.Version):
		f.Hint = fmt.Sprintf("it came with Kubernetes 1.%d, and the cluster has %s", api.Introduced, w.Version)
	case builtin:
		f.Severity, f.Hint = finding.Warning, "the API is off by default; if this cluster turns it on, list it in provides.apis"
	case d != nil || kube.IsBuiltinGroup(o.ID.Group):
		f.Hint = spelling
	case slices.Contains(eksGroups, o.ID.Group):
		f.Severity, f.Hint = finding.Warning, "EKS may bring it; if so, list it in the cluster's provides.apis"
	default:
		f.Hint = "add a service with its CRD, or list it in provides.apis if something else installs that"
		if spelling != "" {
			f.Hint = spelling
		}
		return w.missing(f, "provides.apis")
	}
	return finding.List{f}
}

func likelyAPI(w Whole, o *outline.Object) string {
	var kinds, versions []string
	for _, api := range w.Discovery("") {
		switch apiVersion, kind := path.Dir(api), path.Base(api); {
		case apiVersion == o.APIVersion:
			kinds = append(kinds, kind)
		case kind == o.ID.Kind:
			versions = append(versions, apiVersion)
		}
	}
	if closest := suggest.Closest(o.ID.Kind, kinds); closest != "" {
		return fmt.Sprintf("did you mean the kind %q?", closest)
	}
	if len(versions) > 0 {
		return o.ID.Kind + " is served as " + strings.Join(versions, ", ")
	}
	return ""
}
