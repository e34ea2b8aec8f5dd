mock_provider "aws" {
  mock_data "aws_eks_cluster" {
    defaults = {
      arn      = "arn:aws:eks:eu-west-1:012345678901:cluster/prod"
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
    defaults = { arn = "arn:aws:iam::012345678901:role/mock" }
  }
  mock_resource "aws_sqs_queue" {
    defaults = { arn = "arn:aws:sqs:eu-west-1:012345678901:mock" }
  }
}

run "refs" {
  assert {
    condition     = keys(output.refs) == keys(jsondecode(file("../../../clusters/prod/refs.json")))
    error_message = "The outputs and clusters/prod/refs.json have different names."
  }
}
