package argocd

// ServiceDir is the directory that holds all of ServiceFiles, and nothing else.
func ServiceDir(service string) string { return serviceDir(service) }
