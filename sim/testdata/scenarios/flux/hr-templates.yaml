apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: What templates learn of the release and the cluster, and how hooks are post-rendered.
steps:
- include: include/shop-chart.yaml
- apply: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: existing}
    data: {next: second}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: second}
    data: {answer: "42"}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      values:
        text: |
          {{- $first := lookup "v1" "ConfigMap" "default" "existing" }}
          {{- $own := lookup "v1" "ConfigMap" "default" "facts" }}
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: facts}
          data:
            release: "{{ .Release.Revision }} {{ .Release.IsInstall }} {{ .Release.IsUpgrade }}"
            apis: "{{ .Capabilities.APIVersions.Has "helm.toolkit.fluxcd.io/v2/HelmRelease" }} {{ .Capabilities.APIVersions.Has "policy/v1beta1" }}"
            chained: "{{ if $first }}{{ (lookup "v1" "ConfigMap" "default" $first.data.next).data.answer }}{{ end }}"
            listed: "{{ range (lookup "v1" "Namespace" "" "").items }}{{ .metadata.name }} {{ end }}"
            born: "{{ dig "data" "born" .Release.Revision $own }}"
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: unserved}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      values:
        text: '{{ lookup "example.com/v1" "Widget" "" "" }}'
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: plain}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      postRenderStrategy: nohooks
      commonMetadata: {annotations: {team: a}}
      values: {jobs: {seed: {hook: post-install}}}
- advance: 15s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: facts}, data: {release: 1 true false, apis: true false, chained: "42", listed: "...flux-system ...", born: "1"}}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: unserved}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: InstallFailed, message: "...unable to get apiresource from unstructured: example.com/v1, Kind=Widget: the server could not find the requested resource"}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: plain, annotations: {team: a}}}
  - {apiVersion: batch/v1, kind: Job, metadata: {name: plain-seed, annotations: {team: null}, labels: {helm.toolkit.fluxcd.io/name: null}}}
- reconcile: {resource: helmrelease/web, force: true}
- patch: {resource: helmrelease/plain, merge: {spec: {commonMetadata: {annotations: {team: b}}}}}
- advance: 5s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: facts}, data: {release: 2 false true, born: "1"}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: plain, annotations: {team: b}}}

# Flux takes a post-renderer that fails as observed, so the next pass finds nothing to do and reports success.
- patch: {resource: helmrelease/plain, merge: {spec: {postRenderers: [{kustomize: {patches: [{target: {kind: ConfigMap}, patch: "[{op: remove, path: /data/nothing}]"}]}}]}}}
- advance: 5s
- expect:
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {name: plain}, type: Warning, reason: UpgradeFailed, message: "...: error while running post render on manifests: ..."}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: plain}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: UpgradeSucceeded, message: "... default/plain.v2 ..."}
      failures: 1
