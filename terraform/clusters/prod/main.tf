# Add your backend here. The cluster itself belongs to another root.
terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["012345678901"]
}

module "addons" {
  source          = "../../modules/addons"
  cluster_name    = "prod"
  hosted_zone_id  = "Z0023456789ABCDEFGHIJ"
  secret_prefixes = ["reports/"]

  roles = {
    reports = {
      namespace       = "reports"
      service_account = "reports"
      policy = jsonencode({
        Version   = "2012-10-17"
        Statement = [{ Effect = "Allow", Action = "s3:PutObject", Resource = "arn:aws:s3:::amzn-s3-demo-bucket/reports/*" }]
      })
    }
  }
}

output "refs" {
  value = module.addons.refs
}
