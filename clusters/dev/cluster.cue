package cluster

cluster: {
	env:        "dev"
	region:     "eu-west-1"
	accountID:  "111111111111"
	kubernetes: "1.34"
	vars: domain: "dev.example.com"

	services: {
		reports: enabled: false
		storefront: workload: ingress: scheme: "internal"
	}
}
