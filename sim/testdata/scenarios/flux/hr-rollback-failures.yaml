apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A rollback that fails, and one whose target has left the storage.
steps:
- include: include/shop-chart.yaml
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: hooked}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      upgrade: {remediation: {remediateLastFailure: true}}
      values: {jobs: {undo: {hook: pre-rollback, image: failing}}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: waiting}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      upgrade: {remediation: {remediateLastFailure: true}}
      rollback: {timeout: 12s}
      install: {disableWait: true}
      values: {image: stuck}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: lost}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      timeout: 12s
      upgrade: {remediation: {retries: 1}}
- advance: 5s
- patch: {resource: helmrelease/hooked, merge: {spec: {values: {port: 70000}}}}
- patch: {resource: helmrelease/waiting, merge: {spec: {values: {port: 70000}}}}
- patch: {resource: helmrelease/lost, merge: {spec: {values: {image: stuck}}}}
- advance: 3s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: waiting}
    status:
      conditions:
        contains:
        - {type: Reconciling, status: "True", reason: Progressing, message: "Running 'rollback' action with timeout of 12s"}
        - {type: Ready, status: "False", reason: UpgradeFailed}
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.waiting.v3, labels: {status: pending-rollback}}}
- delete: {resource: secret/sh.helm.release.v1.lost.v1}
- advance: 1m
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: hooked}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: RollbackFailed, message: "Helm rollback to previous release default/hooked.v1 with chart shop@1.0.0 failed: failed early due to stalled resources: [Job/default/hooked-undo status: 'Failed']"}
        - {type: Stalled, status: "True", reason: RetriesExceeded, message: "Failed to upgrade after 1 attempt(s)"}
      failures: 2
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.hooked.v3, labels: {status: pending-rollback}}}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: waiting}
    status:
      conditions:
        contains:
        - {type: Remediated, status: "False", reason: RollbackFailed, message: "... failed: release waiting failed: timeout waiting for: [Deployment/default/waiting status: 'InProgress']"}
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.waiting.v3, labels: {status: failed}}}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: lost}
    status:
      conditions:
      - {type: Ready, status: "False", reason: UpgradeFailed}
      - {type: Released, status: "False"}
      upgradeFailures: 2
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.lost.v3, labels: {status: failed}}}
