package service

service: {
	namespace: "kube-system"
	helm: {
		repo:    "oci://public.ecr.aws/karpenter"
		chart:   "karpenter"
		version: "1.14.1"
		values: {
			nodeSelector: #systemNodes
			settings: {
				clusterName:       #cluster.refs.cluster_name
				interruptionQueue: #cluster.refs.karpenter_queue_name
			}
			serviceAccount: annotations: "eks.amazonaws.com/role-arn": #cluster.refs.karpenter_iam_role_arn
		}
	}
	provides: apis: ["karpenter.sh/v1/NodePool", "karpenter.k8s.aws/v1/EC2NodeClass"]
}
