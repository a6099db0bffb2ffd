apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: What an install waits for, and that four of them occupy every worker.
steps:
- include: include/shop-chart.yaml
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: job}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      values: {jobs: {load: {image: slow}}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: impatient}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      install: {disableWaitForJobs: true}
      values: {jobs: {load: {image: slow}}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: broken}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      values: {jobs: {load: {image: failing}}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: paused}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      values: {image: stuck, paused: true}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: invalid}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, current: "data.("}]
- advance: 20s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: job}
    status:
      conditions:
        contains:
        - {type: Ready, status: "Unknown"}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: impatient}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: InstallSucceeded}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: paused}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: InstallSucceeded}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: broken}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: InstallFailed, message: "...: failed early due to stalled resources: [Job/default/broken-load status: 'Failed']"}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: invalid}
    status:
      conditions:
        contains:
        - {type: Stalled, status: "True", reason: InvalidCELExpression, message: "Reconciliation failed terminally due to configuration error: ..."}
      observedGeneration: 1
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: legacy}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      timeout: 1m
      waitStrategy: {name: legacy}
      values: {image: stuck}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: custom}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, current: "has(data.done)"}]
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: edited}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      values: {image: slow}
- advance: 3s
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: queued}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}

# A change of the spec does not interrupt an action.
- patch: {resource: helmrelease/edited, merge: {spec: {values: {colour: red}}}}
- advance: 10s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: custom}
    status:
      conditions:
        contains:
        - {type: Ready, status: "Unknown"}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: edited}, data: {colour: blue}}
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: queued}}
- patch: {resource: configmap/custom, merge: {data: {done: "yes"}}}
- advance: 1m
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: job}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: InstallSucceeded}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: custom}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: InstallSucceeded}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: queued}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: InstallSucceeded}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: edited}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: UpgradeSucceeded}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: legacy}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: InstallFailed, message: "...: context deadline exceeded"}
