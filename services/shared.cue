package service

// Policy for every service. It holds for the clusters' overrides too.
service: workload?: image: !~":latest$" | error("must name a version, not :latest")

// Add-ons run on the managed node group, so that none waits for Karpenter.
#systemNodes: #cluster.nodeGroups.system.labels
