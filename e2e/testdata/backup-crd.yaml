apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: backups.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Backup, plural: backups}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            status: {type: object, properties: {phase: {type: string}}}
            spec:
              type: object
              required: [bucket, targets]
              properties:
                bucket: {type: string, pattern: "^[a-z0-9-]+$"}
                mode: {type: string, enum: [Full, Incremental], default: Full}
                every: {type: string, x-kubernetes-validations: [{rule: "duration(self) >= duration('1h')"}], maxLength: 20}
                paused: {type: boolean}
                keep:
                  type: object
                  properties: {least: {type: integer, minimum: 1, default: 1}, most: {type: integer, default: 3}}
                  x-kubernetes-validations: [{rule: self.least <= self.most}]
                targets:
                  type: array
                  minItems: 1
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items: {type: object, required: [name], properties: {name: {type: string}, port: {type: integer, maximum: 65535}}}
