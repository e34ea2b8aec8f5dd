package manifest

import (
	"github.com/wavegen-dev/wavegen/internal/data"
	"github.com/wavegen-dev/wavegen/internal/secret"
)

// SecretValues lists the secrets among the values that are written for the chart.
func (b *Bundle) SecretValues() []secret.Found {
	if b.Values == nil || len(b.Values.Fields) == 0 {
		return nil
	}
	var secrets []map[string]any
	for _, o := range b.FromChart {
		if o.Is("", "Secret") {
			secrets = append(secrets, o.Fields)
		}
	}
	return secret.FindIn(b.Values.Plain(), secrets)
}

func (j *job) noteGiven() {
	j.bundle.given = []*data.Node{j.service.Tree, j.bundle.AllValues}
	for _, r := range j.releases {
		j.bundle.given = append(j.bundle.given, r.values)
	}
}

// Secrets gathers all that a message about the service must not repeat.
func (b *Bundle) Secrets() *secret.Known {
	known := &secret.Known{}
	for _, given := range b.given {
		known.AddFrom(given.Plain())
	}
	for _, o := range b.Objects() {
		if o.Is("apiextensions.k8s.io", "CustomResourceDefinition") { // long, and what values put there is known already
			continue
		}
		known.Join(b.secretsOf.Get(o, 1, func() *secret.Known {
			own := &secret.Known{}
			own.AddFrom(o.Fields)
			return own
		}))
	}
	return known
}
