package service

service: {
	helm: {
		repo:    "https://charts.jetstack.io"
		chart:   "cert-manager"
		version: "v1.21.1"
		values: {
			crds: enabled:        true
			global: nodeSelector: #systemNodes
			serviceAccount: annotations: "eks.amazonaws.com/role-arn": #cluster.refs.cert_manager_iam_role_arn
		}
	}
	provides: apis: ["cert-manager.io/v1/Certificate", "cert-manager.io/v1/ClusterIssuer", "cert-manager.io/v1/Issuer"]
}
