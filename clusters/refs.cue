package cluster

import "example.com/platform/schema"

// What the references must look like. `wavegen refs pull` refuses a source that breaks one.
cluster: refs: {
	[=~"_iam_role_arn$"]:      schema.#RoleARN
	vpc_id?:                   schema.#VPCID
	hosted_zone_id?:           schema.#HostedZoneID
	karpenter_node_role_name?: schema.#RoleName
	karpenter_queue_name?:     schema.#QueueName
}
