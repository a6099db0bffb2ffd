apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: An upgrade that does not become healthy within five minutes is rolled back. RetryOnFailure also replaces the backoff of a template error.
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
      upgrade: {remediation: {remediateLastFailure: true}}
      values: {image: web}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: retrying}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      install: {strategy: {name: RetryOnFailure, retryInterval: 2m}}
      values: {text: '{{ fail "not today" }}'}
- advance: 10s
- patch: {resource: helmrelease/web, merge: {spec: {values: {image: stuck}}}}
- advance: 4m59s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions: {contains: [{type: Ready, status: Unknown}]}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: retrying}
    status:
      conditions: {contains: [{type: Reconciling, message: retrying after 2m0s}]}
      failures: 3
      observedGeneration: 1
- advance: 10s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions:
      - {type: Stalled, reason: RetriesExceeded}
      - {type: Ready, status: "False", reason: RollbackSucceeded}
      - {type: Released, status: "False", message: "...: timeout waiting for: [Deployment/default/web status: 'InProgress']"}
      - {type: Remediated, status: "True"}
      history: [{version: 3, action: rollback}, {version: 2, status: failed, action: upgrade}, {version: 1, status: superseded, action: rollback}]
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{image: web}]}}}}
