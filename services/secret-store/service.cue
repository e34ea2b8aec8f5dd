package service

service: {
	namespace: "external-secrets"
	dependsOn: ["external-secrets"]
	resources: [{
		apiVersion: "external-secrets.io/v1"
		kind:       "ClusterSecretStore"
		metadata: name: "secrets-manager"
		spec: provider: aws: {service: "SecretsManager", region: #cluster.region}
	}]
}
