apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Flux's own client remembers a removed kind, and a service account's does not. Health expressions for Jobs apply to both.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      own/job.yaml: |
        apiVersion: batch/v1
        kind: Job
        metadata: {name: own, namespace: default}
        spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: task}]}}}
      tenant/job.yaml: |
        apiVersion: batch/v1
        kind: Job
        metadata: {name: tenant, namespace: default}
        spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: task}]}}}
      own-widget/a.yaml: |
        {apiVersion: example.com/v1, kind: Widget, metadata: {name: own, namespace: default}}
      tenant-widget/a.yaml: |
        {apiVersion: example.com/v1, kind: Widget, metadata: {name: tenant, namespace: default}}
- apply: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    spec: {interval: 1h, url: "https://git.example.com/shop.git", ref: {branch: main}}
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: tenant}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
    subjects: [{kind: ServiceAccount, name: tenant, namespace: default}]
    ---
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: widgets.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Widget, plural: widgets}
      versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: own}
    spec: {interval: 10m, sourceRef: {kind: GitRepository, name: shop}, path: own, prune: true, wait: true,
      healthCheckExprs: [{apiVersion: batch/v1, kind: Job, current: "false", failed: "true"}]}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: tenant}
    spec: {interval: 10m, sourceRef: {kind: GitRepository, name: shop}, path: tenant, prune: true, serviceAccountName: tenant, wait: true,
      healthCheckExprs: [{apiVersion: batch/v1, kind: Job, current: "false", failed: "true"}]}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: own-widget}
    spec: {interval: 10m, sourceRef: {kind: GitRepository, name: shop}, path: own-widget, prune: true}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: tenant-widget}
    spec: {interval: 10m, sourceRef: {kind: GitRepository, name: shop}, path: tenant-widget, prune: true, serviceAccountName: tenant}
- advance: 15s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: own}
    status:
      conditions:
        contains:
        - type: Ready
          reason: HealthCheckFailed
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: tenant}
    status:
      conditions:
        contains:
        - type: Ready
          reason: HealthCheckFailed
- delete: {resource: crd/widgets.example.com}
- advance: 5s
- reconcile: {resource: kustomization/own-widget}
- reconcile: {resource: kustomization/tenant-widget}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: own-widget}
    status:
      conditions:
        contains:
        - type: Ready
          reason: ReconciliationFailed
          message: "Widget/default/own not found: the server could not find the requested resource (patch widgets.example.com own)\n"
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: tenant-widget}
    status:
      conditions:
        contains:
        - type: Ready
          reason: ReconciliationFailed
          message: "Widget/default/tenant dry-run failed: no matches for kind ..."
