apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: New values or a new chart version reset the counts of failures. resetAt and forceAt count only if they equal requestedAt.
with: [flux]
steps:
- include: include/shop-chart.yaml
- apply: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: ports}, data: {values.yaml: "port: 80"}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      valuesFrom: [{kind: ConfigMap, name: ports}]
- advance: 2s
- patch: {resource: configmap/ports, merge: {data: {values.yaml: "port: 70000"}}}
- reconcile: {resource: helmrelease/web}
- advance: 2s
- patch:
    resource: helmrelease/web
    merge: {metadata: {annotations: {reconcile.fluxcd.io/requestedAt: a, reconcile.fluxcd.io/resetAt: b, reconcile.fluxcd.io/forceAt: c}}}
- advance: 2s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions: {contains: [{type: Stalled, reason: RetriesExceeded}]}
      history: [{version: 2}, {version: 1}]
      lastHandledReconcileAt: a
# A stalled release has no timer, so it finds the new values only when it is woken.
- patch: {resource: configmap/ports, merge: {data: {values.yaml: "port: 70001"}}}
- advance: 30m
- absent:
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.web.v3}}
- reconcile: {resource: helmrelease/web}
- advance: 2s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      history: {contains: [{version: 3}]}
      failures: 1
      upgradeFailures: 1
- commit:
    repo: https://git.example.com/charts.git
    notify: true
    files:
      shop/Chart.yaml: "{apiVersion: v2, name: shop, version: 1.1.0}"
- advance: 2s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      history: {contains: [{version: 4, chartVersion: 1.1.0}]}
      failures: 1
      upgradeFailures: 1
# A reset counts once.
- reconcile: {resource: helmrelease/web, reset: true}
- advance: 2s
- reconcile: {resource: helmrelease/web}
- advance: 2s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      history: {contains: [{version: 5}]}
      upgradeFailures: 1
      lastHandledResetAt: ...
- absent:
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.web.v6}}
