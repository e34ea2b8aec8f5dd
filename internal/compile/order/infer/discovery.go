package infer

import (
	"slices"

	"github.com/wavegen-dev/wavegen/internal/kube"
)

// discovery is the APIs that a cluster serves once all its services are installed.
type discovery struct {
	all  []string            // sorted
	sole map[string][]string // by the service that alone brings them
}

func (p *Platform) discover() discovery {
	builtin := kube.Served(p.Version)
	d := discovery{all: slices.Clone(builtin), sole: map[string][]string{}}
	for api, sources := range p.apis {
		if _, isBuiltin := slices.BinarySearch(builtin, api); isBuiltin {
			continue
		}
		d.all = append(d.all, api)
		if first := sources[0].Service; first != nil && !slices.ContainsFunc(sources, func(s Source) bool { return s.Service != first }) {
			d.sole[first.Name] = append(d.sole[first.Name], api)
		}
	}
	slices.Sort(d.all)
	for _, apis := range d.sole {
		slices.Sort(apis)
	}
	return d
}

// Discovery lists the APIs that the cluster serves, less what only the service except adds. The list is sorted, and shared.
func (p *Platform) Discovery(except string) []string {
	d := p.discovery()
	own := d.sole[except]
	if len(own) == 0 {
		return slices.Clip(d.all)
	}
	return slices.DeleteFunc(slices.Clone(d.all), func(api string) bool {
		_, found := slices.BinarySearch(own, api)
		return found
	})
}
