apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Drift detection leaves out ignored paths and excluded objects, and says when it cannot correct.
steps:
- include: include/shop-chart.yaml
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      interval: 1m
      chartRef: {kind: HelmChart, name: shop}
      driftDetection: {mode: enabled, ignore: [{paths: [/data/colour], target: {kind: ConfigMap, name: web}}]}
      values:
        text: |
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: free, labels: {helm.toolkit.fluxcd.io/driftDetection: disabled}}
          ---
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: guarded}
          data: {a: "1", b: "2"}
- advance: 5s
- patch: {resource: configmap/web, merge: {data: {colour: red}}}
- delete: {resource: configmap/free}
- patch: {resource: configmap/guarded, merge: {metadata: {labels: {team: a}}, data: {a: null}}}
- advance: 30s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: guarded}, data: {a: null}}
- advance: 40s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {colour: red}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: guarded, labels: {team: a}}, data: {a: "1"}}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions:
        contains:
        - {type: Drifted, status: "False"}
        - {type: Ready, status: "True", reason: InstallSucceeded}
      history: [{version: 1}]
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {name: web}, type: Warning, reason: DriftDetected, message: "Cluster state of release default/web.v1 has drifted from the desired state:\nConfigMap/default/free excluded\nConfigMap/default/guarded changed (1 additions, 0 changes, 0 removals)"}
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: free}}

# The dry run of an object that has become immutable is refused.
- patch: {resource: configmap/guarded, merge: {immutable: true, data: {a: "9"}}}
- reconcile: {resource: helmrelease/web}
- advance: 5s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: StateError, message: "Could not determine release state: unable to determine cluster state: ConfigMap/default/guarded dry-run failed (Invalid): ..."}
- delete: {resource: configmap/guarded}
- advance: 10s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: InstallSucceeded}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: guarded}, data: {a: "1"}}
