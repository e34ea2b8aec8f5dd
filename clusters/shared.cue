package cluster

// What every cluster has in common.
cluster: {
	repo: url: "https://git.example.com/acme/platform.git"

	// The managed node group that exists before Karpenter does. Add-ons run here.
	nodeGroups: system: labels: "example.com/pool": "system"
}
