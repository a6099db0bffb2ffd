apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: The HelmChart that spec.chart describes, a chartRef, and a dependency with a readyExpr.
steps:
- include: include/shop-chart.yaml
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      interval: 10m
      chart:
        metadata: {labels: {team: a}}
        spec: {chart: ./shop, interval: 1m, sourceRef: {kind: GitRepository, name: charts}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: lost}
    spec:
      interval: 10m
      chartRef: {kind: OCIRepository, name: nothing}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: follower}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      dependsOn: [{name: web, readyExpr: "has(dep.spec.values) && dep.spec.values.colour == self.spec.values.colour"}]
      values: {colour: red}
- advance: 5s
- expect:
  - {apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {name: default-web, labels: {team: a, helm.toolkit.fluxcd.io/name: web}}, spec: {interval: 1m0s}}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: lost}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: ArtifactFailed, message: "could not get Source object: OCIRepository.source.toolkit.fluxcd.io \"nothing\" not found"}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: follower}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: DependencyNotReady, message: "dependency 'default/web' is not ready according to readyExpr eval"}
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {name: follower}, type: Normal, reason: DependencyNotReady, message: "dependency ..."}

# A change to the HelmChart that keeps its revision wakes nobody, so the release waits for its retry.
- patch: {resource: helmrelease/web, merge: {spec: {chart: {spec: {interval: 2m}}, values: {colour: red}}}}
- advance: 10s
- expect:
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {name: web}, type: Normal, reason: HelmChartConfigured, message: "Configured HelmChart/default/default-web with SourceRef 'GitRepository/default/charts'"}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: SourceNotReady, message: "HelmChart 'default/default-web' is not ready: latest generation of object has not been reconciled"}
- advance: 30s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {colour: red}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: follower}, data: {colour: red}}
- patch: {resource: helmrelease/web, merge: {spec: {chart: null, chartRef: {kind: HelmChart, name: shop}}}}
- advance: 5s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: UpgradeSucceeded}
      helmChart: null
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {name: web}, type: Normal, reason: HelmChartDeleted, message: "deleted HelmChart 'default/default-web'"}
- absent:
  - {apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {name: default-web}}
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.web.v3}}
