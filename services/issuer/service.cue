package service

// It needs no dependsOn: it comes after the service that provides its API.
service: {
	namespace: "cert-manager"
	resources: [{
		apiVersion: "cert-manager.io/v1"
		kind:       "ClusterIssuer"
		metadata: name: "letsencrypt"
		spec: acme: {
			server: "https://acme-v02.api.letsencrypt.org/directory"
			privateKeySecretRef: name: "letsencrypt-account"
			solvers: [{
				selector: dnsZones: [#cluster.vars.domain]
				dns01: route53: {region: #cluster.region, hostedZoneID: #cluster.refs.hosted_zone_id}
			}]
		}
	}]
}
