package schema

#AccountID: =~"^[0-9]{12}$" | error("must be an AWS account id: a string of 12 digits")

#RoleARN: =~"^arn:aws(-[a-z]+)*:iam::[0-9]{12}:role/[!-~]+$" |
	error("must be an IAM role ARN such as \"arn:aws:iam::012345678901:role/name\"")

#CertificateARN: =~"^arn:aws(-[a-z]+)*:acm:[a-z0-9-]+:[0-9]{12}:certificate/[0-9a-f-]+$" |
	error("must be an ACM certificate ARN such as \"arn:aws:acm:eu-west-1:012345678901:certificate/…\"")
