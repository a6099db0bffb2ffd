apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A restart in the middle of an install leaves a pending release, which is unlocked and upgraded.
steps:
- include: include/shop-chart.yaml
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      values: {image: slow}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: forgotten}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: erased}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      values: {image: slow}
- advance: 5s
- expect:
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.web.v1, labels: {status: pending-install}}}
- fault: {kind: reconciler-restart, for: 5s}
- advance: 10s
- expect:
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {name: web}, type: Normal, reason: PendingRelease, message: "Unlocked Helm release default/web.v1 with chart shop@1.0.0 in pending-install state"}
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.web.v1, labels: {status: failed}}}
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.web.v2, labels: {status: pending-upgrade}}}

# A release whose Secrets are deleted is installed again, also in the middle of an action.
- delete: {resource: secret/sh.helm.release.v1.forgotten.v1}
- delete: {resource: secret/sh.helm.release.v1.erased.v1}
- delete: {resource: secret/sh.helm.release.v1.erased.v2}
- reconcile: {resource: helmrelease/forgotten}
- advance: 1m
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: UpgradeSucceeded}
      history: [{version: 2, action: upgrade}]
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.forgotten.v1, labels: {status: deployed}}}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: erased}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: InstallSucceeded}
