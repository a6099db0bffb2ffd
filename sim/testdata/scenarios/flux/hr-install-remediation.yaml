apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A failed install, also by its test, is uninstalled between attempts. With retries below zero that goes on for ever.
with: [flux]
steps:
- include: include/shop-chart.yaml
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: endless}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      install: {remediation: {retries: -1}}
      values: {port: 70000}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: tested}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      install: {remediation: {remediateLastFailure: true}}
      test: {enable: true}
      values: {jobs: {smoke: {hook: test, image: failing}}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: blocked}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      install: {remediation: {remediateLastFailure: true}}
      values: {port: 70000, jobs: {backup: {hook: pre-delete, image: failing}}}
- advance: 1m
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: endless}
    status:
      conditions:
      - {type: Reconciling, reason: ProgressingWithRetry}
      - {type: Ready, status: "False", reason: InstallFailed}
      - {type: Released, status: "False", reason: InstallFailed}
      - {type: Remediated, status: "True", reason: UninstallSucceeded}
      installFailures: 6
      observedGeneration: -1
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: tested}
    status:
      conditions:
        contains:
        - {type: Stalled, reason: RetriesExceeded}
        - {type: Ready, status: "False", reason: TestFailed}
        - {type: Remediated, status: "True", reason: UninstallSucceeded}
      history: [{version: 1, status: uninstalling}]
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: blocked}
    status:
      conditions:
        contains:
        - {type: Remediated, status: "False", reason: UninstallFailed}
        - {type: Ready, status: "False", reason: InstallFailed}
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {kind: HelmRelease, name: tested}, type: Warning, reason: TestFailed}
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {kind: HelmRelease, name: tested}, type: Normal, reason: UninstallSucceeded}
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: endless}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: tested}}
# With its retries spent, a release that is not installed stays so, unless it is forced.
- reconcile: {resource: helmrelease/tested}
- advance: 2s
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: tested}}
- reconcile: {resource: helmrelease/tested, force: true}
- advance: 2s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: tested}}
