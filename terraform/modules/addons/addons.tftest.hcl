mock_provider "aws" {
  mock_data "aws_eks_cluster" {
    defaults = {
      arn      = "arn:aws-us-gov:eks:us-gov-west-1:012345678901:cluster/shop"
      identity = [{ oidc = [{ issuer = "https://oidc.example.com/id/1" }] }]
      vpc_config = [{
        vpc_id                    = "vpc-0123456789abcdef0"
        cluster_security_group_id = "sg-0123456789abcdef0"
        endpoint_private_access   = true
        endpoint_public_access    = false
        public_access_cidrs       = []
        security_group_ids        = []
        subnet_ids                = []
      }]
    }
  }
  mock_resource "aws_iam_role" {
    defaults = { arn = "arn:aws-us-gov:iam::012345678901:role/mock" }
  }
  mock_resource "aws_sqs_queue" {
    defaults = { arn = "arn:aws-us-gov:sqs:us-gov-west-1:012345678901:mock" }
  }
}

variables {
  cluster_name    = "shop"
  hosted_zone_id  = "Z0123456789ABCDEFGHIJ"
  secret_prefixes = ["shop/"]
}

run "irsa" {
  assert {
    condition = alltrue([for name, role in aws_iam_role.pod :
      jsondecode(role.assume_role_policy).Statement[0].Condition.StringEquals["oidc.example.com/id/1:sub"] ==
      "system:serviceaccount:${output.refs["${name}_namespace"]}:${output.refs["${name}_service_account"]}"
    ])
    error_message = "A role trusts another service account than the outputs name."
  }
  assert {
    condition     = length(aws_eks_pod_identity_association.pod) == 0
    error_message = "IRSA needs no association."
  }
  assert {
    condition     = alltrue([for policy in aws_iam_role_policy.pod : !strcontains(policy.policy, "arn:aws:") && length(policy.policy) < 10240])
    error_message = "A policy ignores the cluster's partition, or is past IAM's size limit."
  }
}

run "pod_identity" {
  variables {
    identity = "pod-identity"
  }
  assert {
    condition     = aws_eks_pod_identity_association.pod["ebs_csi"].service_account == "ebs-csi-controller-sa"
    error_message = "The role is not associated with its service account."
  }
  assert {
    condition     = jsondecode(aws_iam_role.pod["karpenter"].assume_role_policy).Statement[0].Principal.Service == "pods.eks.amazonaws.com"
    error_message = "The role does not trust Pod Identity."
  }
  assert {
    condition     = !contains(keys(output.refs), "karpenter_iam_role_arn")
    error_message = "An annotation with this role would turn IRSA on, which the role does not trust."
  }
}

run "own_policy" {
  variables {
    roles = {
      external_dns = {
        namespace       = "dns"
        service_account = "writer"
        policy          = "{\"Statement\":[{\"Action\":\"route53:*\",\"Effect\":\"Allow\",\"Resource\":\"*\"}],\"Version\":\"2012-10-17\"}"
      }
    }
  }
  assert {
    condition     = strcontains(aws_iam_role_policy.pod["external_dns"].policy, "route53:*") && output.refs.external_dns_namespace == "dns"
    error_message = "An entry of roles does not replace the add-on's."
  }
}
