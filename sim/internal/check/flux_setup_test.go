package check_test

import (
	"fmt"
	"testing"
)

const (
	fluxSource = "sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}"

	encryptedSecret = `apiVersion: v1
kind: Secret
metadata: {name: token}
stringData:
  token: ENC[AES256_GCM,data:c2VjcmV0,iv:aXY=,tag:dGFn,type:str]
sops:
  mac: ENC[AES256_GCM,data:bWFj,iv:aXY=,tag:dGFn,type:str]
  version: 3.9.0
`
	fluxClaim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\nspec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}\n"
	// remoteCharts is a chart repository that an offline check cannot fetch from.
	remoteCharts  = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata: {name: operator}\nspec: {interval: 1h, url: \"oci://charts.example.com/operator\", ref: {tag: 1.0.0}}\n"
	remoteRelease = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: operator}\nspec:\n  interval: 1h\n  chartRef: {kind: OCIRepository, name: operator}\n  values: {replicas: 1}\n"
)

// gotkSync is what flux bootstrap writes for the cluster in a folder.
func gotkSync(folder string) string {
	return fmt.Sprintf(`apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec:
  interval: 1m
  url: ssh://git@git.example.com/team/deploy
  ref: {branch: main}
  secretRef: {name: flux-system}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec:
  interval: 10m
  path: ./%s
  prune: true
  %s
`, folder, fluxSource)
}

// fluxKustomization deploys the folder of its name to the namespace shop. Each of more is a line of its spec.
func fluxKustomization(name string, more ...string) string {
	text := fmt.Sprintf("apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: %[1]s, namespace: flux-system}\n"+
		"spec:\n  interval: 1h\n  timeout: 2m\n  path: ./%[1]s\n  prune: true\n  targetNamespace: shop\n  %[2]s\n", name, fluxSource)
	for _, line := range more {
		text += "  " + line + "\n"
	}
	return text
}

// helmRelease installs the chart in charts/api. Each of more is a line of its spec.
func helmRelease(name string, more ...string) string {
	text := fmt.Sprintf("apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: %s, namespace: shop}\n"+
		"spec:\n  interval: 1h\n  timeout: 2m\n  chart: {spec: {chart: ./charts/api, %s}}\n", name, fluxSource)
	for _, line := range more {
		text += "  " + line + "\n"
	}
	return text
}

func configMapWith(name, data string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {%s}\n", name, data)
}

// fluxCluster has the Kustomization shop, with a Deployment and its Service.
func fluxCluster() files {
	return files{
		"clusters/prod/flux-system/gotk-sync.yaml": gotkSync("clusters/prod"),
		"clusters/prod/namespace.yaml":             "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n",
		"clusters/prod/shop.yaml":                  fluxKustomization("shop"),
		"shop/web.yaml":                            serving(""), "shop/service.yaml": service,
	}
}

// withRelease adds the HelmRelease api, whose chart is in git.
func withRelease(more ...string) files {
	return files{
		"shop/api.yaml":          helmRelease("api", more...),
		"charts/api/Chart.yaml":  "apiVersion: v2\nname: api\nversion: 1.0.0\n",
		"charts/api/values.yaml": "replicas: 1\napp: api\nsecret: \"\"\n",
		"charts/api/templates/api.yaml": `apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }} }
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: {{ required "app is required" .Values.app }} }}
  template:
    metadata: {labels: {app: {{ .Values.app }} }}
    spec:
      containers:
      - name: main
        image: api:1
        {{- with .Values.secret }}
        envFrom: [{secretRef: {name: {{ . }} }}]
        {{- end }}
`,
	}
}

// runFlux checks each change against a base that adds to fluxCluster.
func runFlux(t *testing.T, cases map[string]changeCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rehearse(t, merged(fluxCluster(), c.base), c.change, c.options, c.want...)
		})
	}
}
