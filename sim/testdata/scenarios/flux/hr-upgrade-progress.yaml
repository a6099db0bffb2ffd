apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: An upgrade shows Ready as Unknown and leaves the history alone until it ends. It clears the last test and remediation.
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
      test: {enable: true}
      upgrade: {remediation: {remediateLastFailure: true}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: follower}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      dependsOn: [{name: web}]
- advance: 35s
- patch: {resource: helmrelease/web, merge: {spec: {values: {port: 70000}}}}
- advance: 2s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions: {contains: [{type: Remediated, reason: RollbackSucceeded}]}
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {kind: HelmRelease, name: web}, type: Normal, reason: TestSucceeded}
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {kind: HelmRelease, name: web}, type: Normal, reason: RollbackSucceeded}
- patch: {resource: helmrelease/web, merge: {spec: {test: null, values: {port: null, image: slow}}}}
- patch: {resource: helmrelease/follower, merge: {spec: {values: {colour: red}}}}
- advance: 20s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions: {contains: [{type: Ready, status: Unknown, message: Running 'upgrade' action with timeout of 5m0s}]}
      history: [{version: 3}, {version: 2}, {version: 1}]
      observedGeneration: 2
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: follower}
    status:
      conditions: {contains: [{type: Ready, status: "False", reason: DependencyNotReady}]}
      observedGeneration: 1
- advance: 42s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions:
      - {type: Ready, status: "True", reason: UpgradeSucceeded}
      - {type: Released, status: "True", reason: UpgradeSucceeded}
      history: [{version: 4}, {version: 3}]
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {kind: HelmRelease, name: web}, type: Normal, reason: UpgradeSucceeded}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: follower}, data: {colour: red}}
# The storage keeps five revisions.
- reconcile: {resource: helmrelease/web, force: true}
- advance: 2s
- reconcile: {resource: helmrelease/web, force: true}
- advance: 2s
- expect:
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.web.v2}}
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.web.v6}}
- absent:
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.web.v1}}
