package cluster

cluster: {
	env:        "prod"
	region:     "eu-west-1"
	accountID:  "012345678901"
	kubernetes: "1.34"
	vars: domain: "example.com"

	refSources: [{tofu: "../../terraform/clusters/prod", unwrap: "refs"}]

	services: {
		"external-dns": helm: values: policy: "sync"
		storefront: workload: autoscale: {min: 3, max: 20}
	}
}
