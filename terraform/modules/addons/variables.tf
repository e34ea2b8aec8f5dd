variable "cluster_name" {
  description = "An existing EKS cluster, with the authentication mode API or API_AND_CONFIG_MAP."
  type        = string
}

variable "hosted_zone_id" {
  description = "The Route 53 zone in which external-dns and cert-manager may change records."
  type        = string
}

variable "identity" {
  description = "How pods get their roles. irsa needs the cluster's IAM OIDC provider, and pod-identity the Pod Identity agent."
  type        = string
  default     = "irsa"

  validation {
    condition     = contains(["irsa", "pod-identity"], var.identity)
    error_message = "identity must be irsa or pod-identity."
  }
}

variable "secret_prefixes" {
  description = "The beginnings of the names of the Secrets Manager secrets that external-secrets may read."
  type        = list(string)

  validation {
    condition     = length(var.secret_prefixes) > 0
    error_message = "secret_prefixes needs at least one prefix."
  }
}

variable "roles" {
  description = "More roles, by the X of X_iam_role_arn. An entry with an add-on's name replaces that add-on's."
  type        = map(object({ namespace = string, service_account = string, policy = string }))
  default     = {}
}

variable "tags" {
  description = "Tags for every resource."
  type        = map(string)
  default     = {}
}
