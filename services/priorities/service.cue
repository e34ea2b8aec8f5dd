package service

service: {
	namespace: "kube-system"
	kustomize: "."
}
