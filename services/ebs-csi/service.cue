package service

service: {
	namespace: "kube-system"
	helm: {
		repo:    "https://kubernetes-sigs.github.io/aws-ebs-csi-driver"
		chart:   "aws-ebs-csi-driver"
		version: "2.64.0"
		valuesFiles: ["storage-classes.yaml"]
		values: controller: {
			region:       #cluster.region
			nodeSelector: #systemNodes
			serviceAccount: annotations: "eks.amazonaws.com/role-arn": #cluster.refs.ebs_csi_iam_role_arn
		}
	}
	provides: defaultStorageClass: "gp3"
}
