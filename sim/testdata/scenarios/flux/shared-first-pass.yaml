apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: The first pass only adds the finalizer, the work starts 0.75 s later, and each controller writes as its own field manager.
with: [flux]
steps:
- include: include/shop-chart.yaml
- apply: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    spec:
      interval: 1h
      url: https://git.example.com/charts.git
      ref: {branch: main}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    spec:
      interval: 10m
      targetNamespace: default
      prune: true
      sourceRef: {kind: GitRepository, name: charts}
      path: absent
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
- advance: 700ms
- expect:
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata:
      name: shop
      finalizers: [finalizers.fluxcd.io]
    status:
      observedGeneration: -1
      conditions: null
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      name: app
      finalizers: [finalizers.fluxcd.io]
    status:
      observedGeneration: -1
      conditions: null
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata:
      name: web
      finalizers: [finalizers.fluxcd.io]
    status:
      observedGeneration: -1
      conditions: null
- advance: 500ms
- expect:
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata:
      name: shop
      managedFields: {contains: [{manager: source-controller, subresource: null}, {manager: source-controller, subresource: status}]}
    status:
      conditions: {contains: [{type: Ready, status: "True"}]}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      name: app
      managedFields: {contains: [{manager: gotk-kustomize-controller, subresource: null}, {manager: gotk-kustomize-controller, subresource: status}]}
    status:
      conditions: {contains: [{type: Ready, reason: ArtifactFailed}]}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata:
      name: web
      managedFields: {contains: [{manager: helm-controller, subresource: null}, {manager: helm-controller, subresource: status}]}
    status:
      conditions: {contains: [{type: Ready, status: "True"}]}
# The status is a subresource, so a patch of the object leaves it alone.
- patch: {resource: helmrelease/web, merge: {status: {observedGeneration: 7}}}
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata:
      name: web
      generation: 1
    status:
      observedGeneration: 1
