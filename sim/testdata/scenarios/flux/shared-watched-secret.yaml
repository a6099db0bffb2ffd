apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A Secret with the watch label wakes the Kustomizations and HelmReleases that refer to it, and no others.
with: [flux]
steps:
- include: include/shop-chart.yaml
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {colour: "${COLOUR}"}}
      other/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: other}}
- include: include/shop-repository.yaml
- apply: |
    {apiVersion: v1, kind: Secret, metadata: {name: colours, labels: {reconcile.fluxcd.io/watch: Enabled}}, stringData: {COLOUR: green}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: app
      targetNamespace: default
      prune: true
      postBuild: {substituteFrom: [{kind: Secret, name: colours}]}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: other}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: other
      targetNamespace: default
      prune: true
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      valuesFrom: [{kind: Secret, name: colours, valuesKey: COLOUR, targetPath: colour}]
- advance: 5s
- patch: {resource: secret/colours, merge: {stringData: {COLOUR: red}}}
- advance: 2s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {colour: red}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {colour: red}}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: other}
    status:
      history: [{totalReconciliations: 1}]
