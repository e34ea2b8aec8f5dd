package service

service: {
	namespace: "kube-system"
	dependsOn: ["cert-manager"]
	helm: {
		repo:    "https://aws.github.io/eks-charts"
		chart:   "aws-load-balancer-controller"
		version: "3.5.0"
		values: {
			clusterName:  #cluster.refs.cluster_name
			region:       #cluster.region
			vpcId:        #cluster.refs.vpc_id
			nodeSelector: #systemNodes
			serviceAccount: annotations: "eks.amazonaws.com/role-arn": #cluster.refs.aws_load_balancer_controller_iam_role_arn

			// Otherwise the chart makes a new webhook certificate on every render.
			enableCertManager: true

			// Otherwise its webhook refuses every new Service while the controller is down.
			enableServiceMutatorWebhook: false
		}
	}
}
