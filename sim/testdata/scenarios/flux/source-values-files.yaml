apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A chart from git is built in its source's namespace, ignores version, and has its values.yaml replaced by valuesFiles.
with: [flux]
steps:
- include: include/shop-chart.yaml
- commit:
    repo: https://git.example.com/charts.git
    notify: true
    files:
      values/base.yaml: "{size: 1, zone: north}"
      values/live.yaml: "{size: 2}"
- apply: |
    {apiVersion: v1, kind: Namespace, metadata: {name: team}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web, namespace: team}
    spec:
      interval: 7m
      chart:
        spec:
          chart: ./shop
          version: 9.x
          sourceRef: {kind: GitRepository, name: charts, namespace: default}
          valuesFiles: [values/base.yaml, values/live.yaml]
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: eager}
    spec:
      interval: 10m
      chart:
        spec:
          chart: ./shop
          sourceRef: {kind: GitRepository, name: charts}
          reconcileStrategy: Revision
          valuesFiles: [values/live.yaml]
- advance: 5s
- expect:
  - {apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {name: team-web, namespace: default}, spec: {interval: 7m0s}}
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: HelmChart
    metadata: {name: team-web}
    status:
      conditions:
        contains:
        - {type: Ready, message: "packaged 'shop' chart with version '1.0.0+1' and merged values files [values/base.yaml values/live.yaml]"}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web, namespace: team}
    status:
      conditions: {contains: [{type: Ready, status: "True"}]}
      helmChart: default/team-web
      lastAttemptedRevision: 1.0.0+1
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: team}, data: {values: '{"size":2,"zone":"north"}'}}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: eager}
    status:
      conditions: {contains: [{type: Ready, status: "True"}]}
      lastAttemptedRevision: 1.0.0+....1
# A change to such a file is released only with the strategy Revision.
- commit:
    repo: https://git.example.com/charts.git
    notify: true
    files:
      values/live.yaml: "{size: 3}"
- advance: 5s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: team}, data: {values: '{"size":2,"zone":"north"}'}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: eager}, data: {values: '{"size":3}'}}
# A change to the list is a new generation of the HelmChart, and so a new version.
- patch: {resource: helmrelease/web, namespace: team, merge: {spec: {chart: {spec: {valuesFiles: [shop/values.yaml, values/live.yaml]}}}}}
- advance: 5s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web, namespace: team}
    status:
      conditions: {contains: [{type: Ready, reason: UpgradeSucceeded}]}
      lastAttemptedRevision: 1.0.0+2
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: team}, data: {values: '{"colour":"blue","size":3}'}}
- delete: {resource: helmrelease/web, namespace: team}
- advance: 5s
- absent:
  - {apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {name: team-web}}
