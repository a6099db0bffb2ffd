apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: disableWait still waits for hooks. A Pod hook must end well, and any other kind but a Job is ready at once.
with: [flux]
steps:
- include: include/shop-chart.yaml
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: hasty}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      install: {disableWait: true}
      values: {image: stuck, jobs: {migrate: {hook: pre-install, image: slow}}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: pod}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      values:
        text: |
          apiVersion: v1
          kind: Pod
          metadata: {name: check, annotations: {helm.sh/hook: pre-install}}
          spec: {restartPolicy: Never, containers: [{name: main, image: failing}]}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: claim}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      values:
        text: |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata: {name: data, annotations: {helm.sh/hook: pre-install}}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
- advance: 20s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: hasty}
    status:
      conditions: {contains: [{type: Ready, status: Unknown}]}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: pod}
    status:
      conditions:
        contains:
        - {type: Ready, reason: InstallFailed, message: "...: failed pre-install: failed early due to stalled resources: [Pod/default/check status: 'Failed']"}
      installFailures: 1
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: claim}
    status:
      conditions: {contains: [{type: Ready, status: "True"}]}
  - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, status: {phase: Pending}}
- advance: 30s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: hasty}
    status:
      conditions: {contains: [{type: Ready, status: "True"}]}
