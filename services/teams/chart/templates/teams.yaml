{{- range $name, $team := .Values.teams }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: team-{{ $name }}
  labels:
    pod-security.kubernetes.io/enforce: restricted
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: team
  namespace: team-{{ $name }}
spec:
  hard:
    requests.cpu: {{ $team.cpu | quote }}
    requests.memory: {{ $team.memory | quote }}
{{- end }}
