// Package check finds what a cluster would refuse, or accept and then hang on. Each file is one rule.
package check

import (
	"github.com/wavegen-dev/wavegen/internal/config"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/kube"
	"github.com/wavegen-dev/wavegen/internal/manifest"
)

// Subject is one service on one cluster.
type Subject struct {
	Cluster *config.Cluster
	Service *config.Service
	Bundle  *manifest.Bundle
	Objects []*kube.Object // all that Argo CD would create
}

// serviceRules need no other service. They run for every service on every cluster, so each must
// cost next to nothing where it has nothing to say.
var serviceRules = []func(Subject) finding.List{
	orderingDisabled,
	roles,
	plainSecrets,
}

// Service applies the rules that need only one service.
func Service(s Subject) finding.List {
	var findings finding.List
	for _, rule := range serviceRules {
		findings = append(findings, rule(s)...)
	}
	return findings
}
