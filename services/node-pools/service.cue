package service

// Apart from Karpenter, so that on teardown the pool goes while its controller still runs.
service: {
	namespace: "kube-system"
	resources: [{
		apiVersion: "karpenter.k8s.aws/v1"
		kind:       "EC2NodeClass"
		metadata: name: "default"
		spec: {
			role: #cluster.refs.karpenter_node_role_name
			amiSelectorTerms: [{alias: "al2023@latest"}]
			subnetSelectorTerms: [{tags: "karpenter.sh/discovery": #cluster.refs.cluster_name}]
			securityGroupSelectorTerms: [{tags: "aws:eks:cluster-name": #cluster.refs.cluster_name}]
		}
	}, {
		apiVersion: "karpenter.sh/v1"
		kind:       "NodePool"
		metadata: name: "general"
		spec: {
			limits: cpu: "200"
			template: {
				metadata: labels: "example.com/pool": "general"
				spec: {
					nodeClassRef: {group: "karpenter.k8s.aws", kind: "EC2NodeClass", name: "default"}
					requirements: [
						{key: "kubernetes.io/arch", operator: "In", values: ["amd64"]},
						{key: "karpenter.sh/capacity-type", operator: "In", values: ["spot", "on-demand"]},
						{key: "karpenter.k8s.aws/instance-category", operator: "In", values: ["c", "m", "r"]},
					]
				}
			}
		}
	}]
}
