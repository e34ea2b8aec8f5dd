# Add your backend here. The cluster itself belongs to another root.
terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111111111111"]
}

module "addons" {
  source          = "../../modules/addons"
  cluster_name    = "dev"
  hosted_zone_id  = "Z0123456789ABCDEFGHIJ"
  secret_prefixes = ["reports/"]
}

output "refs" {
  value = module.addons.refs
}
