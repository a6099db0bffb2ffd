apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A suspended object keeps its conditions and has no timer. Only a Kustomization that is Ready observes its new generation.
with: [flux]
steps:
- include: include/shop-chart.yaml
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
- include: include/shop-repository.yaml
- apply: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    spec:
      sourceRef: {kind: GitRepository, name: shop}
      path: app
      targetNamespace: default
      prune: true
      interval: 1m
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: broken}
    spec:
      sourceRef: {kind: GitRepository, name: shop}
      path: broken
      targetNamespace: default
      prune: true
      interval: 1m
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      chartRef: {kind: HelmChart, name: shop}
      interval: 1m
      driftDetection: {mode: enabled}
- advance: 5s
- patch: {resource: kustomization/app, merge: {spec: {suspend: true}}}
- patch: {resource: kustomization/broken, merge: {spec: {suspend: true}}}
- patch: {resource: helmrelease/web, merge: {spec: {suspend: true, values: {colour: red}}}}
- delete: {resource: configmap/settings}
- advance: 10m
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
      - {type: Ready, status: "True"}
      observedGeneration: 2
      history: [{totalReconciliations: 1}]
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: broken}
    status:
      conditions:
      - {type: Ready, status: "False", reason: ArtifactFailed}
      - {type: Reconciling, reason: ProgressingWithRetry}
      observedGeneration: -1
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions: {contains: [{type: Ready, status: "True", reason: InstallSucceeded}]}
      observedGeneration: 2
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {colour: blue}}
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
- patch: {resource: helmrelease/web, merge: {spec: {suspend: false}}}
- advance: 2s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions: {contains: [{type: Ready, status: "True", reason: UpgradeSucceeded}]}
      observedGeneration: 3
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {colour: red}}
