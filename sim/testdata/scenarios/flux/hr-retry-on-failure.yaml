apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: RetryOnFailure upgrades a failed release at a fixed interval, and never remediates or stalls.
steps:
- include: include/shop-chart.yaml
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      timeout: 12s
      install: {strategy: {name: RetryOnFailure, retryInterval: 1m}}
      upgrade: {strategy: {name: RetryOnFailure}}
      values: {image: slow}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: half}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      timeout: 12s
      install: {strategy: {name: RetryOnFailure, retryInterval: 1m}}
      values: {image: slow}
- advance: 30s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions:
        contains:
        - {type: Reconciling, status: "True", reason: ProgressingWithRetry, message: "retrying after 1m0s"}
        - {type: Ready, status: "False", reason: InstallFailed}
      observedGeneration: 1
      installFailures: 1

# The upgrade succeeds. It clears the counters only where upgrades have the strategy too.
- advance: 1m
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: UpgradeSucceeded}
      failures: null
      installFailures: null
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: half}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: UpgradeSucceeded}
      failures: 1
      installFailures: 1
- patch: {resource: helmrelease/web, merge: {spec: {values: {port: 70000}}}}
- advance: 4m
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions:
        contains:
        - {type: Reconciling, status: "True", reason: ProgressingWithRetry, message: "retrying after 5m0s"}
      upgradeFailures: 1
- advance: 35m
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: UpgradeFailed}
      upgradeFailures: 8
      history: [{version: 10}, {version: 9}, {version: 8}, {version: 7}, {version: 6}]
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.web.v2, labels: {status: deployed}}}
- absent:
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.web.v6}}
