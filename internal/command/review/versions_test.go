package review

import "fmt"

func service(body string) string { return "package service\n\n" + body + "\n" }

func cluster(body string) string { return "package cluster\n\n" + body + "\n" }

func team(more string) string {
	return "package team\n\nteam: {services: [\"cart\"], namespaces: [\"cart\"], " + more + "}\n"
}

var plainCluster = cluster(`cluster: {accountID: "012345678901", kubernetes: "1.34", repo: url: "https://git.example.com/acme/platform.git"}`)

func crd(kind, plural, scope string, maximum int) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[2]s.example.com}, spec: {
  group: example.com, scope: %[3]s, names: {kind: %[1]s, plural: %[2]s}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {
    type: object, properties: {size: {type: integer, maximum: %[4]d, x-kubernetes-validations: [{rule: self == oldSelf}]}}}}}]}}
`, kind, plural, scope, maximum)
}

func configMap(name, value string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: shop}, data: {k: %s}}\n", name, value)
}

func claim(size string) string {
	return "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: d}, spec: {storageClassName: gp3, accessModes: [ReadWriteOnce], resources: {requests: {storage: " + size + "}}}}\n"
}

func account(role string) string {
	return "{apiVersion: v1, kind: ServiceAccount, metadata: {name: lent, annotations: {eks.amazonaws.com/role-arn: 'arn:aws:iam::012345678901:role/" + role + "'}}}\n"
}

func gadget(size int) string {
	return fmt.Sprintf("{apiVersion: example.com/v1, kind: Gadget, metadata: {name: g}, size: %d}\n", size)
}

const storageClass = "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: gp3}, provisioner: example.com/disk%s}\n"

const record = "format: 1\ncontent: sha256:0\nmove: init\nreason: the first\n"

// versions lists what each file of a repository may hold; "" is no file. Together they reach from one
// service to another in each way that the diff and the guard know of, and from one cluster to another.
var versions = map[string][]string{
	"README.md":                  {"", "Our platform.\n"},
	"clusters/dev/cluster.cue":   {plainCluster, plainCluster + "cluster: argocd: namespace: \"cd\"\n", "\n" + plainCluster},
	"clusters/dev/app.cue":       {cluster(`cluster: services: app: helm: valuesFiles: ["app.yaml"]`)},
	"clusters/dev/app.yaml":      {"size: 1\n", "size: 2\n", "size: [\n"},
	"clusters/dev/lent.yaml":     {"size: 3\n", "size: 4\n"},
	"clusters/prod/cluster.cue":  {plainCluster},
	"clusters/prod/app.cue":      {cluster(`cluster: services: app: helm: valuesFiles: ["../dev/lent.yaml"]`)},
	"clusters/prod/refs.json":    {`{"zone": "a"}`, `{"zone": "b"}`, ""},
	"clusters/prod/vars.cue":     {"", cluster(`cluster: vars: note: "hello"`), cluster(`cluster: vars: unread: 1`)},
	"clusters/prod/more.cue":     {"", cluster(`cluster: services: api: workload: replicas: 3`), cluster(`cluster: services: disk: enabled: false`)},
	"clusters/prod/removed.cue":  {"", cluster(`cluster: removed: disk: "not needed"`)},
	"clusters/extra/cluster.cue": {"", plainCluster},

	"services/shared.cue": {"", service(`service: timeout: *"5m" | string`)},
	"services/api/service.cue": {
		service(`service: workload: {image: "api:1", env: ZONE: *#cluster.refs.zone | "none"}`),
		service(`service: {dependsOn: ["app"], workload: image: "api:3"}`),
		service(`service: {`),
	},
	"services/copy/service.cue": {service(`service: extends: "api"`), ""},
	"services/late/service.cue": {"", service(`service: {dependsOn: ["api"], workload: image: "late:1"}`)},

	"services/operator/service.cue":          {service(`service: manifests: ["objects"]`), service(`service: {critical: true, manifests: ["objects"]}`)},
	"services/operator/objects/gadgets.yaml": {crd("Gadget", "gadgets", "Cluster", 9), crd("Gadget", "gadgets", "Namespaced", 9), crd("Gadget", "gadgets", "Cluster", 0)},
	"services/operator/objects/class.yaml":   {fmt.Sprintf(storageClass, ""), fmt.Sprintf(storageClass, ", allowVolumeExpansion: true")},
	"services/gadget/service.cue":            {service(`service: manifests: ["gadget.yaml"]`)},
	"services/gadget/gadget.yaml":            {gadget(1), gadget(2)},
	"services/widgets/service.cue":           {service(`service: manifests: ["../../widgets.yaml"]`), ""},
	"widgets.yaml":                           {crd("Widget", "widgets", "Namespaced", 9)},

	"services/app/service.cue":       {service(`service: helm: {path: "chart", values: note: *#cluster.vars.note | "none"}`)},
	"services/app/chart/Chart.yaml":  {"{apiVersion: v2, name: app, version: 1.0.0}\n"},
	"services/app/chart/values.yaml": {"size: 0\n", "size: 5\n"},
	"services/app/chart/.helmignore": {"", "widget.yaml\n"},
	"services/app/chart/templates/widget.yaml": {
		"{{- if .Capabilities.APIVersions.Has \"example.com/v1/Widget\" }}\n{apiVersion: example.com/v1, kind: Widget, metadata: {name: app}, size: {{ .Values.size }} }\n{{- end }}\n",
	},
	"services/app/chart/templates/map.yaml": {configMap("app", "'{{ .Values.note }} {{ .Values.size }}'"), configMap("other", "'{{ .Values.note }}'")},

	"services/disk/service.cue":        {service(`service: kustomize: "."`)},
	"services/disk/kustomization.yaml": {"resources: [claim.yaml]\n"},
	"services/disk/claim.yaml":         {claim("1Gi"), claim("2Gi")},

	"services/account/service.cue":  {service(`service: {namespace: "shop", manifests: ["account.yaml"]}`)},
	"services/account/account.yaml": {account("one"), account("two")},
	"services/user/service.cue":     {service(`service: {namespace: "shop", manifests: ["pods.yaml"]}`)},
	"services/user/pods.yaml": {`{apiVersion: apps/v1, kind: Deployment, metadata: {name: user}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {serviceAccountName: lent, containers: [{name: user, image: "user:1"}]}}}}
`},

	"services/operand/service.cue": {service(`service: {namespace: "shop", provides: apis: ["example.org/v1/Agent"]
		resources: [{apiVersion: "example.org/v1", kind: "Agent", metadata: name: "a", spec: serviceAccountName: "lent"}]}`)},

	"services/cart/service.cue": {service(`service: {namespace: "cart", workload: image: "cart:1"}`), ""},
	"teams/cart/team.cue":       {team(""), team(`quota: pods: "9"`), team(`project: description: "the cart"`), ""},

	"releases/stages.cue":                      {"package releases\n\nstages: [{name: \"first\"}, {name: \"live\"}]\n"},
	"clusters/live/cluster.cue":                {plainCluster},
	"clusters/live/stage.cue":                  {cluster(`cluster: stage: "live"`), cluster(`cluster: stage: "first"`)},
	"releases/live/api/release.lock":           {record},
	"releases/live/api/services/api/api.cue":   {service(`service: workload: image: "api:0"`), service(`service: workload: image: "api:1"`), service(`service: {`)},
	"releases/live/api/services/shared.cue":    {"", service(`service: namespace: "shop"`)},
	"releases/live/gone/release.lock":          {record},
	"releases/live/gone/services/gone/all.cue": {service(`service: manifests: ["../../map.yaml"]`), service(`service: enabled: false, service: manifests: ["../../map.yaml"]`)},
	"releases/live/gone/map.yaml":              {configMap("gone", "a"), configMap("gone", "b")},

	"generated/prod/services/api/manifests/serviceaccount-api.yaml": {"", configMap("edited", "a")},
}
