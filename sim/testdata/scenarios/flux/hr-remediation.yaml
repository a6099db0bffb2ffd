apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: What follows a failed upgrade, for each setting of its remediation.
steps:
- include: include/shop-chart.yaml
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: reverted}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      upgrade: {remediation: {retries: 0, remediateLastFailure: true}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: left}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      upgrade: {remediation: {retries: 1, remediateLastFailure: false}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: reinstalled}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      upgrade: {remediation: {retries: 1, strategy: uninstall}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: endless}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      upgrade: {remediation: {retries: -1}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: short}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      maxHistory: 2
      upgrade: {remediation: {retries: 1}}
- advance: 5s
- patch: {resource: helmrelease/reverted, merge: {spec: {values: {colour: red, port: 70000}}}}
- patch: {resource: helmrelease/left, merge: {spec: {values: {colour: red, port: 70000}}}}
- patch: {resource: helmrelease/reinstalled, merge: {spec: {values: {colour: red, port: 70000}}}}
- patch: {resource: helmrelease/endless, merge: {spec: {values: {colour: red, port: 70000}}}}
- patch: {resource: helmrelease/short, merge: {spec: {values: {colour: red, port: 70000}}}}
- advance: 2m
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: reverted}
    status:
      conditions:
        contains:
        - {type: Stalled, status: "True", reason: RetriesExceeded, message: "Failed to upgrade after 1 attempt(s)"}
        - {type: Ready, status: "False", reason: RollbackSucceeded}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: reverted}, data: {colour: blue}}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: left}
    status:
      conditions:
        contains:
        - {type: Stalled, status: "True", reason: RetriesExceeded, message: "Failed to upgrade after 2 attempt(s)"}
        - {type: Ready, status: "False", reason: UpgradeFailed}
      history: [{version: 4, status: failed, action: upgrade}, {version: 3, status: deployed, action: null}, {version: 2}, {version: 1}]
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: left}, data: {colour: red}}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: reinstalled}
    status:
      conditions:
        contains:
        - {type: Stalled, status: "True", reason: RetriesExceeded, message: "Failed to install after 1 attempt(s)"}
        - {type: Ready, status: "False", reason: InstallFailed}
      installFailures: 1
      upgradeFailures: 1
      history: [{version: 1, status: failed}]
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: endless}
    status:
      conditions:
        contains:
        - {type: Reconciling, status: "True", reason: ProgressingWithRetry, message: "Helm rollback to previous release default/endless.v... with chart shop@1.0.0 succeeded"}
      upgradeFailures: '>=6'
      observedGeneration: 1
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: short}
    status:
      conditions:
        contains:
        - {type: Stalled, status: "True", reason: RetriesExceeded, message: "Failed to upgrade after 2 attempt(s)"}
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.short.v3, labels: {status: superseded}}}
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.short.v5, labels: {status: deployed}}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: short}, data: {colour: blue}}
- absent:
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.short.v4}}

# Reverting the spec to what the rollback restored makes no release.
- patch: {resource: helmrelease/reverted, merge: {spec: {values: null}}}
- advance: 5s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: reverted}
    status:
      conditions:
      - {type: Ready, status: "True", reason: UpgradeSucceeded}
      - {type: Released, status: "True", reason: UpgradeSucceeded, message: "Helm upgrade succeeded for release default/reverted.v3 with chart shop@1.0.0"}
      history: [{version: 3}, {version: 2}, {version: 1}]
      failures: null

# A stalled release has no timer. Forcing it makes one more attempt, and does not reset the count.
- patch: {resource: helmrelease/endless, merge: {spec: {suspend: true}}}
- advance: 30m
- absent:
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.left.v5}}
- reconcile: {resource: helmrelease/left, force: true}
- advance: 5s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: left}
    status:
      conditions:
        contains:
        - {type: Stalled, status: "True", reason: RetriesExceeded, message: "Failed to upgrade after 3 attempt(s)"}
      lastHandledForceAt: '...'

# A force counts once, and it upgrades a release that is in sync.
- reconcile: {resource: helmrelease/left}
- reconcile: {resource: helmrelease/reverted, force: true}
- advance: 5s
- absent:
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.left.v6}}
- expect:
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.reverted.v4, labels: {status: deployed}}}
