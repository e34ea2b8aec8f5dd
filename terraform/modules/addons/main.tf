# The AWS side of the example's add-ons. Nothing here talks to Kubernetes or depends on a node group.

terraform {
  required_version = ">= 1.7"

  required_providers {
    aws = {
      source  = "registry.terraform.io/hashicorp/aws"
      version = "~> 6.0"
    }
  }
}

data "aws_eks_cluster" "this" {
  name = var.cluster_name
}

data "aws_iam_openid_connect_provider" "this" {
  count = local.irsa ? 1 : 0
  url   = data.aws_eks_cluster.this.identity[0].oidc[0].issuer
}

locals {
  irsa      = var.identity == "irsa"
  issuer    = trimprefix(data.aws_eks_cluster.this.identity[0].oidc[0].issuer, "https://")
  partition = split(":", data.aws_eks_cluster.this.arn)[1]
  region    = split(":", data.aws_eks_cluster.this.arn)[3]
  account   = split(":", data.aws_eks_cluster.this.arn)[4]
  vpc_id    = data.aws_eks_cluster.this.vpc_config[0].vpc_id

  # The service accounts are the charts' defaults.
  addons = {
    aws_load_balancer_controller = { namespace = "kube-system", service_account = "aws-load-balancer-controller" }
    cert_manager                 = { namespace = "cert-manager", service_account = "cert-manager" }
    ebs_csi                      = { namespace = "kube-system", service_account = "ebs-csi-controller-sa" }
    external_dns                 = { namespace = "external-dns", service_account = "external-dns" }
    external_secrets             = { namespace = "external-secrets", service_account = "external-secrets" }
    karpenter                    = { namespace = "kube-system", service_account = "karpenter" }
  }

  roles = merge(local.addons, { for name, role in var.roles : name => { namespace = role.namespace, service_account = role.service_account } })
  policies = merge(
    { for name, statements in local.statements : name => jsonencode({
      Version   = "2012-10-17"
      Statement = [for statement in statements : merge({ Effect = "Allow" }, statement)]
    }) },
    { for name, role in var.roles : name => role.policy },
  )
}

resource "aws_iam_role" "pod" {
  for_each = local.roles
  name     = "${var.cluster_name}-${replace(each.key, "_", "-")}"
  tags     = var.tags

  assume_role_policy = local.irsa ? jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRoleWithWebIdentity"
      Principal = { Federated = one(data.aws_iam_openid_connect_provider.this[*].arn) }
      Condition = { StringEquals = {
        "${local.issuer}:aud" = "sts.amazonaws.com"
        "${local.issuer}:sub" = "system:serviceaccount:${each.value.namespace}:${each.value.service_account}"
      } }
    }]
    }) : jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = ["sts:AssumeRole", "sts:TagSession"]
      Principal = { Service = "pods.eks.amazonaws.com" }
      Condition = { StringEquals = {
        "aws:RequestTag/eks-cluster-arn"            = data.aws_eks_cluster.this.arn
        "aws:RequestTag/kubernetes-namespace"       = each.value.namespace
        "aws:RequestTag/kubernetes-service-account" = each.value.service_account
      } }
    }]
  })
}

resource "aws_iam_role_policy" "pod" {
  for_each = local.policies
  name     = "permissions"
  role     = aws_iam_role.pod[each.key].name
  policy   = each.value
}

# AWS keeps a policy of its own for this driver.
resource "aws_iam_role_policy_attachment" "ebs_csi" {
  role       = aws_iam_role.pod["ebs_csi"].name
  policy_arn = "arn:${local.partition}:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy"
}

resource "aws_eks_pod_identity_association" "pod" {
  for_each        = { for name, role in local.roles : name => role if !local.irsa }
  cluster_name    = var.cluster_name
  namespace       = each.value.namespace
  service_account = each.value.service_account
  role_arn        = aws_iam_role.pod[each.key].arn
  tags            = var.tags
}
