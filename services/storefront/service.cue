package service

service: {
	// Once that chart is vendored, wavegen sees its IngressClass, and this line can go.
	dependsOn: ["aws-load-balancer-controller"]

	// Installed after what it needs. From then on, an image bump syncs at once.
	rollout: "independent"

	workload: {
		image:  "registry.example.com/storefront:1.4.2"
		port:   8080
		cpu:    "250m"
		memory: "256Mi"
		autoscale: {min: 1, max: 3}
		probes: {readiness: "/ready", liveness: "/healthz"}
		ingress: {host: "shop.\(#cluster.vars.domain)", scheme: "public"}
		env: ENVIRONMENT: #cluster.env
	}
}
