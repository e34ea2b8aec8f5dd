package service

// A nightly job, with its own IAM role and a password from Secrets Manager.
service: {
	workload: {
		image:    "registry.example.com/reports:2.0.1"
		schedule: "0 3 * * *"
		memory:   "1Gi"
		roleARN:  #cluster.refs.reports_iam_role_arn
		secrets: DATABASE_PASSWORD: {name: "reports-database", key: "password"}
	}
	manifests: ["database-secret.yaml"]
}
