apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A release does not use the old artifact of a HelmChart that has stalled. It keeps its objects, and looks again every 30 s.
with: [flux]
steps:
- include: include/shop-chart.yaml
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
- advance: 2s
- commit:
    repo: https://git.example.com/charts.git
    notify: true
    files:
      shop/Chart.yaml: null
- advance: 2s
- patch: {resource: helmrelease/web, merge: {spec: {values: {colour: red}}}}
- advance: 2s
- expect:
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: HelmChart
    metadata: {name: shop}
    status:
      conditions: {contains: [{type: Stalled, reason: InvalidChartReference}]}
      artifact: {revision: 1.0.0}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: SourceNotReady}
        - {type: Released, status: "True"}
      observedGeneration: 1
# The chart comes back with the same version, which wakes nobody.
- commit:
    repo: https://git.example.com/charts.git
    notify: true
    files:
      shop/Chart.yaml: "{apiVersion: v2, name: shop, version: 1.0.0}"
- advance: 20s
- expect:
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: HelmChart
    metadata: {name: shop}
    status:
      conditions: {contains: [{type: Ready, status: "True"}]}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {colour: blue}}
- advance: 12s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {colour: red}}
