apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: The image and the arguments in helm-controller's Deployment take effect.
steps:
- include: include/shop-chart.yaml

# Before 1.5 it ran Helm 3, which creates objects without server-side apply, and so ignores an unknown field.
- patch:
    resource: deployment/helm-controller
    namespace: flux-system
    json: [{op: replace, path: /spec/template/spec/containers/0/image, value: "ghcr.io/fluxcd/helm-controller:v1.4.5"}]
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: old}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      values: {text: "{apiVersion: v1, kind: ConfigMap, metadata: {name: typo}, date: {a: b}}"}
- advance: 3s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: old}
    spec: {install: null}
    status: {conditions: {contains: [{type: Ready, status: "True"}]}}

- patch:
    resource: deployment/helm-controller
    namespace: flux-system
    json:
    - {op: replace, path: /spec/template/spec/containers/0/image, value: "ghcr.io/fluxcd/helm-controller:v1.6.1"}
    - {op: add, path: /spec/template/spec/containers/0/args, value: [--feature-gates=DefaultToRetryOnFailure=true, --requeue-dependency=5s]}
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: refused}
    spec: {interval: 10m, chartRef: {kind: HelmChart, name: shop}, values: {port: 70000}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: first}
    spec: {interval: 10m, chartRef: {kind: HelmChart, name: shop}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: second}
    spec: {interval: 10m, chartRef: {kind: HelmChart, name: shop}, dependsOn: [{name: first}]}
- advance: 8s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: refused}
    status: {conditions: {contains: [{type: Reconciling, message: retrying after 5m0s}]}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: second}}

- patch:
    resource: deployment/helm-controller
    namespace: flux-system
    json: [{op: add, path: /spec/template/spec/containers/0/args, value: [--default-service-account=default, --no-cross-namespace-refs=true]}]
- reconcile: {resource: helmrelease/first}
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: foreign, namespace: flux-system}
    spec: {interval: 10m, chartRef: {kind: HelmChart, name: shop, namespace: default}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: template, namespace: flux-system}
    spec: {interval: 10m, chart: {spec: {chart: ./shop, sourceRef: {kind: GitRepository, name: charts, namespace: default}}}}
- advance: 3s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: first}
    status: {conditions: {contains: [{type: Ready, reason: StateError, message: '... User "system:serviceaccount:default:default" cannot list ...'}]}}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: foreign, namespace: flux-system}
    status:
      conditions:
      - {type: Stalled, reason: AccessDenied}
      - {type: Ready, status: "False", reason: AccessDenied, message: "cross-namespace references are not allowed: cannot access HelmChart default/shop"}
- absent:
  - {apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {name: flux-system-template}}
