package schema

// The spec of an Argo CD Application.
#Application: {...}

// The spec of an Argo CD AppProject.
#AppProject: {...}
