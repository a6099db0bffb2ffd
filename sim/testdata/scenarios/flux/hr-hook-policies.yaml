apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Hooks run one at a time by weight, are deleted as they ask, and fail their release.
steps:
- include: include/shop-chart.yaml
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      values:
        jobs:
          a: {hook: pre-install, weight: 2, image: failing, delete: hook-failed}
          b: {hook: pre-install, weight: -1, delete: hook-succeeded}
          c: {hook: pre-install, weight: 1}
          d: {hook: pre-install, weight: 3}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: late}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      values: {jobs: {check: {hook: post-upgrade, image: failing}}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: slow}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      timeout: 17s
      values: {jobs: {wait: {hook: post-install, image: slow}}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: hookless}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      install: {disableHooks: true}
      values: {jobs: {a: {hook: pre-install, image: failing}}}
- advance: 4s
- expect:
  - {apiVersion: batch/v1, kind: Job, metadata: {name: web-b}}
- absent:
  - {apiVersion: batch/v1, kind: Job, metadata: {name: web-c}}
- patch: {resource: helmrelease/late, merge: {spec: {values: {colour: red}}}}
- advance: 1m
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: InstallFailed, message: "Helm install failed for release default/web with chart shop@1.0.0: failed pre-install: failed early due to stalled resources: [Job/default/web-a status: 'Failed']"}
      installFailures: 1
  - {apiVersion: batch/v1, kind: Job, metadata: {name: web-c}}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: late}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: UpgradeFailed, message: "...: post-upgrade hooks failed: failed early due to ..."}
      history: [{version: 2, status: failed}, {version: 1, status: deployed, action: install}]
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: late}, data: {colour: red}}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: slow}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: InstallFailed, message: "...: failed post-install: timeout waiting for: [Job/default/slow-wait status: 'InProgress']"}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: hookless}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: InstallSucceeded}
- absent:
  - {apiVersion: batch/v1, kind: Job, metadata: {name: web-a}}
  - {apiVersion: batch/v1, kind: Job, metadata: {name: web-b}}
  - {apiVersion: batch/v1, kind: Job, metadata: {name: web-d}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: web}}
  - {apiVersion: batch/v1, kind: Job, metadata: {name: hookless-a}}

# The Job that failed is deleted before its hook runs again.
- patch: {resource: helmrelease/late, merge: {spec: {values: {jobs: {check: {image: task}}}}}}
- advance: 20s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: late}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: UpgradeSucceeded}
  - {apiVersion: batch/v1, kind: Job, metadata: {name: late-check}, status: {succeeded: 1}}
