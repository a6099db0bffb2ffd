apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A release that is not in the history is upgraded. A new storageNamespace uninstalls the release and installs it again.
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
- advance: 2s
- patch: {resource: helmrelease/web, merge: {spec: {suspend: true}}}
- delete: {resource: helmrelease/web}
- advance: 2s
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
- advance: 2s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions: {contains: [{type: Ready, status: "True", reason: UpgradeSucceeded}]}
      history: [{version: 2, action: upgrade}]
# So is one whose newest revision has gone.
- delete: {resource: secret/sh.helm.release.v1.web.v2}
- reconcile: {resource: helmrelease/web}
- advance: 2s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions: {contains: [{type: Ready, status: "True"}]}
      history: [{version: 2, action: upgrade}]
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.web.v2, labels: {status: deployed}}}
- patch: {resource: helmrelease/web, merge: {spec: {storageNamespace: kube-public}}}
- advance: 3s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions: {contains: [{type: Ready, status: "True", reason: InstallSucceeded}]}
      history: [{version: 1, action: install}]
      storageNamespace: kube-public
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.web.v1, namespace: kube-public}}
- absent:
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.web.v1}}
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.web.v2}}
