// Package infer indexes what the services of one cluster bring, and infers the order between them.
package infer

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/wavegen-dev/wavegen/internal/compile/config"
	"github.com/wavegen-dev/wavegen/internal/compile/eks"
	"github.com/wavegen-dev/wavegen/internal/compile/order/outline"
	"github.com/wavegen-dev/wavegen/internal/kube"
)

// Source is who brings something: an object of a service, or the service's `provides` if Object is
// nil, or the cluster's if Service is nil too.
type Source struct {
	Service *outline.Service
	Object  *outline.Object
}

func (s Source) String() string {
	if s.Object == nil {
		return "what " + s.Service.Name + " provides"
	}
	return s.Object.ID.Kind + " " + s.Object.ID.Name
}

// Platform is all the services of a cluster.
type Platform struct {
	Cluster  *config.Cluster
	Version  kube.Version
	Services []*outline.Service // by name
	// Uninspected names the services whose charts could hold anything.
	Uninspected []string
	Groups      []Group
	// Provisioners are the Deployments that make the nodes of the NodePools.
	Provisioners []Source

	definitions map[groupKind]*outline.Definition
	apiGroups   map[string][]Source  // APIServices and `provides`
	apis        map[string][]Source  // by "group/version" and "group/version/Kind"
	objects     map[kube.ID][]Source // and what controllers make of them
	classes     map[string][]Source  // "" is the default StorageClass
	volumes     map[string][]Source  // PersistentVolumes, by class
	patterns    []pattern            // entries of provides.apis with a *
	pools       []Source
	webhooks    []Source
	fromEKS     map[kube.ID]eks.Part
	mounts      map[kube.ID][]Source        // the objects whose pods use each claim
	managed     map[string][]outline.Labels // by namespace: what managedNamespaceMetadata gives it

	discovery func() discovery

	provided       map[string][]Source // by the entry of provides.objects
	providedIn     map[string]bool     // by "Kind/namespace"
	objectPatterns []pattern           // the entries with a *
}

type pattern struct {
	text   string
	source Source
}

type groupKind struct{ group, kind string }

// argoCDAPIs exist wherever Argo CD runs.
var argoCDAPIs = []string{"argoproj.io/v1alpha1/Application", "argoproj.io/v1alpha1/ApplicationSet", "argoproj.io/v1alpha1/AppProject"}

// New indexes a cluster's enabled services.
func New(cluster *config.Cluster, version kube.Version, services []*outline.Service) *Platform {
	p := &Platform{
		Cluster: cluster, Version: version, Services: services,
		definitions: map[groupKind]*outline.Definition{}, apiGroups: map[string][]Source{},
		apis: map[string][]Source{}, objects: make(map[kube.ID][]Source, 4*len(services)), classes: map[string][]Source{}, volumes: map[string][]Source{},
		mounts: map[kube.ID][]Source{}, provided: map[string][]Source{}, providedIn: map[string]bool{},
		managed: map[string][]outline.Labels{},
	}
	p.addProvides(Source{}, cluster.Provides)
	p.addGroups()
	p.addEKS()
	if !cluster.OnHub() {
		p.addProvides(Source{}, config.Provides{APIs: argoCDAPIs})
	}
	for _, s := range services {
		if s.NamespaceLabels != "" {
			p.managed[s.Namespace] = append(p.managed[s.Namespace], s.NamespaceLabels)
		}
		if s.Uninspected {
			p.Uninspected = append(p.Uninspected, s.Name)
		}
		for _, o := range s.Objects {
			p.addTraits(Source{s, o})
		}
		p.addProvides(Source{Service: s}, s.Provides)
	}
	for _, s := range services { // now that the scope of each kind is known
		for _, o := range s.Objects {
			p.addObject(Source{s, o})
		}
	}
	p.Provisioners, p.discovery = p.findProvisioners(), sync.OnceValue(p.discover)
	return p
}

func add[K comparable](index map[K][]Source, key K, source Source) {
	index[key] = append(index[key], source)
}

func (p *Platform) addProvides(source Source, provides config.Provides) {
	for _, api := range provides.APIs {
		if parts := strings.Split(api, "/"); len(parts) == 3 {
			if add(p.apiGroups, parts[0], source); strings.Contains(api, "*") {
				p.patterns = append(p.patterns, pattern{api, source})
			} else {
				p.addAPI(source, parts[0], parts[1], parts[2])
			}
		}
	}
	p.addProvidedObjects(source, provides.Objects)
	for _, class := range provides.StorageClasses {
		add(p.classes, class, source)
	}
	if provides.DefaultStorageClass != "" {
		add(p.classes, provides.DefaultStorageClass, source)
		add(p.classes, "", source)
	}
}

func (p *Platform) addAPI(source Source, group, version, kind string) {
	add(p.apis, group+"/"+version, source)
	add(p.apis, group+"/"+version+"/"+kind, source)
}

func (p *Platform) addTraits(source Source) {
	id, traits := source.Object.ID, source.Object.Traits
	switch {
	case traits == nil:
	case traits.Definition != nil:
		d := traits.Definition
		p.definitions[groupKind{d.Group, d.Kind}] = cmp.Or(p.definitions[groupKind{d.Group, d.Kind}], d)
		for _, version := range d.Versions {
			p.addAPI(source, d.Group, version.Name, d.Kind)
		}
	case traits.ServesAPI != "":
		add(p.apis, traits.ServesAPI, source)
		add(p.apiGroups, kube.GroupOf(traits.ServesAPI), source)
	case id.Group == outline.Storage && id.Kind == "StorageClass":
		add(p.classes, id.Name, source)
		if traits.Default {
			add(p.classes, "", source)
		}
	case traits.VolumeClass != "":
		add(p.volumes, traits.VolumeClass, source)
	case traits.Pool != nil:
		p.pools = append(p.pools, source)
	case len(traits.Webhooks) > 0:
		p.webhooks = append(p.webhooks, source)
	}
}

func (p *Platform) addObject(source Source) {
	add(p.objects, p.ID(source.Object), source)
	for _, made := range source.Object.Makes {
		add(p.objects, made, source)
	}
	for _, need := range source.Object.Needs {
		if isClaim(need.ID) {
			add(p.mounts, need.ID, source)
		}
	}
}

// ID is an object's identity, given the scope of its kind.
func (p *Platform) ID(o *outline.Object) kube.ID {
	id := o.ID
	if o.Trait().Custom == "" {
		return id
	}
	// Where the CRD is out of sight, the kind's name is the best guide.
	clusterScoped := strings.Contains(id.Kind, "Cluster") && id.Kind != "Cluster" && !strings.HasSuffix(id.Kind, "Cluster") ||
		strings.HasSuffix(id.Kind, "NodeClass") || id.Kind == "GatewayClass" || o.Trait().Pool != nil
	if d := p.Definition(id.Group, id.Kind); d != nil {
		clusterScoped = d.ClusterScoped
	}
	if clusterScoped {
		id.Namespace = ""
	}
	return id
}

// Definition returns the CRD of a kind, or nil.
func (p *Platform) Definition(group, kind string) *outline.Definition {
	return p.definitions[groupKind{group, kind}]
}

// Sources returns who brings an object, or something that a controller makes it from.
func (p *Platform) Sources(id kube.ID) []Source { return p.objects[id] }

// KindSources returns who makes the API of an object exist, if it is not built in.
func (p *Platform) KindSources(apiVersion, kind string) []Source {
	if sources := p.apis[apiVersion+"/"+kind]; len(sources) > 0 {
		return sources
	}
	sources := slices.DeleteFunc(slices.Clone(p.apis[apiVersion]), func(s Source) bool { return s.Object == nil || s.Object.Trait().ServesAPI == "" })
	for _, pattern := range p.patterns {
		// A CRD that is in sight says which versions there are.
		if kube.MatchesAPI(pattern.text, apiVersion+"/"+kind) && p.Definition(kube.GroupOf(apiVersion), kind) == nil {
			sources = append(sources, pattern.source)
		}
	}
	return sources
}

// APIPatterns lists the entries of provides.apis with a *, less those of the service except.
func (p *Platform) APIPatterns(except string) []string {
	var texts []string
	for _, pattern := range p.patterns {
		if s := pattern.source.Service; s == nil || s.Name != except {
			texts = append(texts, pattern.text)
		}
	}
	return texts
}

// ClassSources returns who brings a StorageClass, or else a volume that a claim on it can bind to.
// The class "" is the default.
func (p *Platform) ClassSources(class string) []Source {
	if sources := p.classes[class]; len(sources) > 0 {
		return sources
	}
	return p.volumes[cmp.Or(class, outline.NoClass)]
}

// Classes lists the StorageClasses.
func (p *Platform) Classes() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.classes)), func(name string) bool { return name == "" })
}
