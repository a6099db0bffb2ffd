apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Which objects a release adopts, keeps and cleans up, and which manifests it refuses before it stores anything.
steps:
- include: include/shop-chart.yaml
- apply: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: web}
    data: {colour: red, note: mine}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: polite}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      values:
        text: |
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: dropped}
          ---
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: polite}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      install: {disableTakeOwnership: true}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: tidy}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      upgrade: {cleanupOnFail: true}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: unknown}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      values:
        text: |
          apiVersion: example.com/v1
          kind: Widget
          metadata: {name: w}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: twice}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      values:
        text: |
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: twice}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: misspelt}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      values:
        text: |
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: typo}
          datum: {}
- advance: 5s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: web, annotations: {meta.helm.sh/release-name: web}}, data: {colour: blue, note: mine}}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: polite}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: InstallFailed, message: "...: unable to continue with install: ConfigMap \"polite\" in namespace \"default\" exists and cannot be imported into the current release: invalid ownership metadata; label validation error: missing key \"app.kubernetes.io/managed-by\": must be set to \"Helm\"; annotation validation error: ..."}
      history: null
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: unknown}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: InstallFailed, message: "...: unable to build kubernetes objects from release manifest: resource mapping not found for name: \"w\" namespace: \"\" from \"\": no matches for kind \"Widget\" in version \"example.com/v1\"\nensure CRDs are installed first"}
      installFailures: null
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: twice}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: InstallFailed, message: "...: error while running post render on files: may not add resource with an already registered id: ConfigMap.v1.[noGrp]/twice.[noNs]"}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: misspelt}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: InstallFailed, message: "...: .datum: field not declared in schema"}
      installFailures: 1
- patch: {resource: helmrelease/web, merge: {spec: {values: null}}}
- patch: {resource: helmrelease/tidy, merge: {spec: {values: {port: 70000, text: "{apiVersion: v1, kind: Secret, metadata: {name: new}}"}}}}
- advance: 5s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: kept}}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: tidy}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: UpgradeFailed, message: "...: failed to create resource: ..."}
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: dropped}}
  - {apiVersion: v1, kind: Secret, metadata: {name: new}}
