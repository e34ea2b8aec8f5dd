package service

service: helm: {
	repo:    "https://kubernetes-sigs.github.io/external-dns"
	chart:   "external-dns"
	version: "1.21.1"
	values: {
		txtOwnerId: #cluster.name
		policy:     "upsert-only"
		domainFilters: [#cluster.vars.domain]
		nodeSelector: #systemNodes
		serviceAccount: annotations: "eks.amazonaws.com/role-arn": #cluster.refs.external_dns_iam_role_arn
	}
}
