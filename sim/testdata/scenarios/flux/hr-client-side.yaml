apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Without server-side apply, objects are created and patched, and force replaces them.
steps:
- include: include/shop-chart.yaml
- apply: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      install: {serverSideApply: false}
      values: {port: 80}
- advance: 5s
- patch: {resource: configmap/web, merge: {data: {note: mine}}}
- patch: {resource: helmrelease/web, merge: {spec: {values: {colour: red}}}}
- advance: 5s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: web, managedFields: [{manager: helm-controller, operation: Update}, {manager: kubectl-patch}]}, data: {colour: red, note: mine}}
- patch: {resource: helmrelease/web, merge: {spec: {values: {port: 70000}}}}
- advance: 5s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: UpgradeFailed, message: "...: cannot patch \"web\" with kind Service: Service \"web\" is invalid: ..."}
- patch: {resource: helmrelease/web, merge: {spec: {upgrade: {force: true}, values: {port: 80}}}}
- advance: 5s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: UpgradeSucceeded}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {note: null}}

# A move to server-side apply takes the fields along.
- patch: {resource: helmrelease/web, merge: {spec: {upgrade: {serverSideApply: enabled}, values: {colour: pink}}}}
- advance: 5s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: web, managedFields: [{manager: helm-controller, operation: Apply}]}, data: {colour: pink}}
