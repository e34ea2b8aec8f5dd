output "refs" {
  description = "The references for `wavegen refs pull`. Under Pod Identity there is no X_iam_role_arn, since no annotation may name the role."
  value = merge(
    {
      cluster_name             = var.cluster_name
      vpc_id                   = local.vpc_id
      hosted_zone_id           = var.hosted_zone_id
      karpenter_node_role_name = aws_iam_role.node.name
      karpenter_queue_name     = aws_sqs_queue.interruptions.name
    },
    { for name, role in local.roles : "${name}_namespace" => role.namespace },
    { for name, role in local.roles : "${name}_service_account" => role.service_account },
    { for name, role in aws_iam_role.pod : "${name}_iam_role_arn" => role.arn if local.irsa },
  )
}
