apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Delete hooks, kept history, and an uninstall that has to wait.
steps:
- include: include/shop-chart.yaml
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      values: {jobs: {backup: {hook: pre-delete}, goodbye: {hook: post-delete}}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: blocked}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      values: {jobs: {backup: {hook: pre-delete, image: failing}}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: remembered}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      uninstall: {keepHistory: true, deletionPropagation: orphan}
      values: {image: web}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: held}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      uninstall: {timeout: 20s}
      values:
        text: |
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: claim, finalizers: [example.com/hold]}
- advance: 10s
- delete: {resource: helmrelease/web}
- delete: {resource: helmrelease/blocked}
- delete: {resource: helmrelease/remembered}
- delete: {resource: helmrelease/held}
- advance: 3s
- expect:
  - {apiVersion: batch/v1, kind: Job, metadata: {name: web-backup}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {colour: blue}}
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.web.v1, labels: {status: uninstalling}}}
  - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: held}}
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.remembered.v1, labels: {status: uninstalled}}}
  - {apiVersion: v1, kind: Pod, metadata: {labels: {app: remembered}}}
- advance: 45s
- expect:
  - {apiVersion: batch/v1, kind: Job, metadata: {name: web-goodbye}, status: {succeeded: 1}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: blocked}, data: {colour: blue}}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: blocked}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: UninstallFailed, message: "Helm uninstall failed for release default/blocked.v1 with chart shop@1.0.0: failed early due to stalled resources: [Job/default/blocked-backup status: 'Failed']"}
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {name: held}, type: Warning, reason: UninstallFailed, message: "...: uninstallation completed with 1 error(s): ConfigMap/default/claim termination timeout: context deadline exceeded"}
- absent:
  - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: web}}
  - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: held}}
- patch: {resource: helmrelease/blocked, merge: {spec: {uninstall: {disableHooks: true}}}}

# A name with a kept history can be used again only with replace.
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: remembered}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
- advance: 20s
- absent:
  - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: blocked}}
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: remembered}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: InstallFailed, message: "...: release name check failed: cannot reuse a name that is still in use"}
- patch: {resource: helmrelease/remembered, merge: {spec: {install: {replace: true}}}}
- advance: 5s
- expect:
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.remembered.v1, labels: {status: superseded}}}
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.remembered.v2, labels: {status: deployed}}}
