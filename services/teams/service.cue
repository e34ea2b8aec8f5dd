package service

// A chart of our own: a namespace with a quota for each team.
service: {
	namespace: "kube-system"
	helm: {
		path: "chart"
		values: teams: {
			search: {cpu: "8", memory: "32Gi"}
			billing: {cpu: "4", memory: "8Gi"}
		}
	}
}
