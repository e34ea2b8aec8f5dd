apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namePrefix: acme-
labels:
  - pairs:
      app.kubernetes.io/part-of: platform
resources:
  - classes.yaml
