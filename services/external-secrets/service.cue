package service

service: {
	helm: {
		repo:    "https://charts.external-secrets.io"
		chart:   "external-secrets"
		version: "2.9.0"
		values: {
			global: nodeSelector: #systemNodes
			serviceAccount: annotations: "eks.amazonaws.com/role-arn": #cluster.refs.external_secrets_iam_role_arn
		}
	}
	provides: apis: ["external-secrets.io/v1/ClusterSecretStore", "external-secrets.io/v1/ExternalSecret"]

	// Its CRDs are too large for client-side apply. wavegen sets this itself for a vendored chart.
	application: syncPolicy: syncOptions: ["ServerSideApply=true"]
}
