package service

service: {
	namespace: "kube-system"
	helm: {
		repo:    "https://kubernetes-sigs.github.io/metrics-server"
		chart:   "metrics-server"
		version: "3.13.1"
		values: nodeSelector: #systemNodes
	}
	provides: apis: ["metrics.k8s.io/v1beta1/PodMetrics"]
}
