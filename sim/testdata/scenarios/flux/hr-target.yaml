apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Where a release goes and what it is called, and what changing either does.
steps:
- include: include/shop-chart.yaml
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      targetNamespace: shop
      install: {createNamespace: true}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: homeless}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      targetNamespace: nowhere
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: stored}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      storageNamespace: kube-public
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: a-release-whose-name-is-much-longer-than-helm-allows-it-to-be}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
- advance: 5s
- expect:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {name: shop}}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: shop-web, namespace: shop}, data: {colour: blue}}
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.shop-web.v1, labels: {status: deployed}}}
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.stored.v1, namespace: kube-public, labels: {status: deployed}}}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: homeless}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: InstallFailed, message: "... /v1, Kind=ConfigMap: namespaces \"nowhere\" not found"}
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.a-release-whose-name-is-much-longer-than-b6acd076ab4d.v1}}

# A new name uninstalls the old release.
- patch: {resource: helmrelease/stored, merge: {spec: {releaseName: renamed}}}
- advance: 5s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: stored}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: InstallSucceeded, message: "Helm install succeeded for release default/renamed.v1 with chart shop@1.0.0"}
      history: [{name: renamed}]
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {name: stored}, type: Normal, reason: UninstallSucceeded, message: "Helm uninstall succeeded for release default/stored.v1 with chart shop@1.0.0"}
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: stored}}
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.stored.v1, namespace: kube-public}}

# So does a new namespace, but that uninstall already looks for the objects in the new one.
- patch: {resource: helmrelease/web, merge: {spec: {targetNamespace: store}}}
- advance: 5s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: store-web, namespace: store}, data: {colour: blue}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: shop-web, namespace: shop}, data: {colour: blue}}
- absent:
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.shop-web.v1}}

# A chart with another name is installed afresh, unless it is to be upgraded in place.
- patch: {resource: helmrelease/web, merge: {spec: {upgrade: {chartNameChangeStrategy: InPlaceUpdate}}}}
- commit:
    repo: https://git.example.com/charts.git
    files: {shop/Chart.yaml: "{apiVersion: v2, name: market, version: 2.0.0}"}
- reconcile: {resource: gitrepository/charts}
- advance: 10s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: stored}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: InstallSucceeded, message: "... default/renamed.v1 with chart market@2.0.0"}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: UpgradeSucceeded, message: "... store/store-web.v2 with chart market@2.0.0"}
