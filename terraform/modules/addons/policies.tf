# What each add-on may do, for the features that the example uses. var.roles replaces any of them.

locals {
  zone = "arn:${local.partition}:route53:::hostedzone/${var.hosted_zone_id}"
  ec2  = "arn:${local.partition}:ec2:${local.region}"
  elb  = "arn:${local.partition}:elasticloadbalancing:${local.region}:${local.account}"

  # Both controllers tag what they create, and may change only what has their tag.
  balancer_creates  = { StringEquals = { "aws:RequestTag/elbv2.k8s.aws/cluster" = var.cluster_name } }
  balancer_owns     = { StringEquals = { "aws:ResourceTag/elbv2.k8s.aws/cluster" = var.cluster_name } }
  karpenter_creates = { StringEquals = { "aws:RequestTag/kubernetes.io/cluster/${var.cluster_name}" = "owned" } }
  karpenter_owns = {
    StringEquals = { "aws:ResourceTag/kubernetes.io/cluster/${var.cluster_name}" = "owned" }
    Null         = { "aws:ResourceTag/karpenter.k8s.aws/ec2nodeclass" = "false" }
  }
  launched = [for type in ["fleet", "instance", "launch-template", "network-interface", "spot-instances-request", "volume"] : "${local.ec2}:*:${type}/*"]
  profiles = "arn:${local.partition}:iam::${local.account}:instance-profile/*"

  statements = {
    cert_manager = [
      { Action = "route53:GetChange", Resource = "arn:${local.partition}:route53:::change/*" },
      { Action = "route53:ListResourceRecordSets", Resource = local.zone },
      {
        Action    = "route53:ChangeResourceRecordSets"
        Resource  = local.zone
        Condition = { "ForAllValues:StringEquals" = { "route53:ChangeResourceRecordSetsRecordTypes" = ["TXT"] } }
      },
    ]

    external_dns = [
      { Action = "route53:ListHostedZones", Resource = "*" },
      { Action = ["route53:ChangeResourceRecordSets", "route53:ListResourceRecordSets", "route53:ListTagsForResources"], Resource = local.zone },
    ]

    external_secrets = [{
      Action   = ["secretsmanager:DescribeSecret", "secretsmanager:GetSecretValue"]
      Resource = [for prefix in var.secret_prefixes : "arn:${local.partition}:secretsmanager:${local.region}:${local.account}:secret:${prefix}*"]
    }]

    aws_load_balancer_controller = [
      {
        Action   = ["acm:DescribeCertificate", "acm:ListCertificates", "ec2:Describe*", "ec2:GetSecurityGroupsForVpc", "elasticloadbalancing:Describe*"]
        Resource = "*"
      },
      {
        Action    = "iam:CreateServiceLinkedRole"
        Resource  = "*"
        Condition = { StringEquals = { "iam:AWSServiceName" = "elasticloadbalancing.amazonaws.com" } }
      },
      { Action = "ec2:CreateSecurityGroup", Resource = ["${local.ec2}:${local.account}:security-group/*", "${local.ec2}:*:vpc/${local.vpc_id}"] },
      {
        Action    = "ec2:CreateTags"
        Resource  = "${local.ec2}:${local.account}:security-group/*"
        Condition = { StringEquals = { "ec2:CreateAction" = "CreateSecurityGroup" } }
      },
      # It also opens the nodes' security groups, which it does not own, to its load balancers.
      {
        Action    = ["ec2:AuthorizeSecurityGroupIngress", "ec2:RevokeSecurityGroupIngress"]
        Resource  = "*"
        Condition = { ArnLikeIfExists = { "ec2:Vpc" = "${local.ec2}:*:vpc/${local.vpc_id}" } }
      },
      {
        Action    = ["elasticloadbalancing:CreateLoadBalancer", "elasticloadbalancing:CreateTargetGroup"]
        Resource  = "*"
        Condition = local.balancer_creates
      },
      {
        Action    = "elasticloadbalancing:AddTags"
        Resource  = "*"
        Condition = { Null = { "elasticloadbalancing:CreateAction" = "false" } }
      },
      { Action = ["ec2:CreateTags", "ec2:DeleteSecurityGroup", "ec2:DeleteTags", "elasticloadbalancing:*"], Resource = "*", Condition = local.balancer_owns },
      { Action = "elasticloadbalancing:*", Resource = ["${local.elb}:listener/*/k8s-*", "${local.elb}:listener-rule/*/k8s-*"] },
    ]

    karpenter = [
      { Action = ["ec2:Describe*", "iam:GetInstanceProfile", "iam:ListInstanceProfiles", "pricing:GetProducts"], Resource = "*" },
      { Action = "eks:DescribeCluster", Resource = data.aws_eks_cluster.this.arn },
      { Action = "ssm:GetParameter", Resource = "arn:${local.partition}:ssm:${local.region}::parameter/aws/service/*" },
      { Action = ["sqs:DeleteMessage", "sqs:GetQueueUrl", "sqs:ReceiveMessage"], Resource = aws_sqs_queue.interruptions.arn },
      { Action = "iam:PassRole", Resource = aws_iam_role.node.arn },
      {
        Action   = ["ec2:CreateFleet", "ec2:RunInstances"]
        Resource = [for type in ["capacity-reservation", "image", "security-group", "snapshot", "subnet"] : "${local.ec2}:*:${type}/*"]
      },
      { Action = ["ec2:CreateFleet", "ec2:CreateLaunchTemplate", "ec2:RunInstances"], Resource = local.launched, Condition = local.karpenter_creates },
      {
        Action    = "ec2:CreateTags"
        Resource  = local.launched
        Condition = { StringEquals = { "ec2:CreateAction" = ["CreateFleet", "CreateLaunchTemplate", "RunInstances"] } }
      },
      {
        Action    = ["ec2:CreateFleet", "ec2:CreateTags", "ec2:DeleteLaunchTemplate", "ec2:RunInstances", "ec2:TerminateInstances"]
        Resource  = local.launched
        Condition = local.karpenter_owns
      },
      { Action = ["iam:CreateInstanceProfile", "iam:TagInstanceProfile"], Resource = local.profiles, Condition = local.karpenter_creates },
      {
        Action    = ["iam:AddRoleToInstanceProfile", "iam:DeleteInstanceProfile", "iam:RemoveRoleFromInstanceProfile"]
        Resource  = local.profiles
        Condition = local.karpenter_owns
      },
    ]
  }
}
