apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: With install.crds set to Skip, a chart's CRDs are not installed until its first upgrade.
with: [flux]
steps:
- include: include/shop-chart.yaml
- commit:
    repo: https://git.example.com/charts.git
    notify: true
    files:
      shop/Chart.yaml: "{apiVersion: v2, name: shop, version: 2.0.0}"
      shop/crds/widgets.yaml: |
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: widgets.example.com}
        spec:
          group: example.com
          scope: Namespaced
          names: {kind: Widget, plural: widgets}
          versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      install: {crds: Skip}
- advance: 5s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions: {contains: [{type: Ready, status: "True"}]}
      lastAttemptedRevision: 2.0.0
- absent:
  - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}}
- reconcile: {resource: helmrelease/web, force: true}
- advance: 10s
- expect:
  - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}}
