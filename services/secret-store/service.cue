package service

service: {
	namespace: "external-secrets"
	resources: [{
		apiVersion: "external-secrets.io/v1"
		kind:       "ClusterSecretStore"
		metadata: name: "secrets-manager"
		spec: provider: aws: {service: "SecretsManager", region: #cluster.region}
	}]
}
