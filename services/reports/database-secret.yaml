apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: reports-database
spec:
  secretStoreRef:
    kind: ClusterSecretStore
    name: secrets-manager
  data:
    - secretKey: password
      remoteRef:
        key: reports/database
        property: password
