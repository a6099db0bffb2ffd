apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A service account needs create and delete too, cannot grant more than it has, and leaves its objects if it goes first.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: kept, namespace: default}}
      app/b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: old, namespace: default}}
- apply: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    spec: {interval: 1h, url: "https://git.example.com/shop.git", ref: {branch: main}}
    ---
    {apiVersion: v1, kind: ServiceAccount, metadata: {name: tenant}}
    ---
    {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: tenant}, rules: [{apiGroups: ["", rbac.authorization.k8s.io], resources: [configmaps, roles], verbs: [get, patch]}]}
    ---
    {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: tenant}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenant}, subjects: [{kind: ServiceAccount, name: tenant, namespace: default}]}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: app
      prune: true
      serviceAccountName: tenant
- advance: 5s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'False', reason: ReconciliationFailed, message: "ConfigMap/default/kept dry-run failed (Forbidden): configmaps \"kept\" is forbidden: User \"system:serviceaccount:default:tenant\" cannot create resource \"configmaps\" in API group \"\" in the namespace \"default\"\n"}
- apply: |
    {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: tenant}, rules: [{apiGroups: ["", rbac.authorization.k8s.io], resources: [configmaps, roles], verbs: [get, patch, create]}]}
- reconcile: {resource: kustomization/app}
- advance: 2s

# An object whose deletion fails stays in the inventory.
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/b.yaml: null
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'False', reason: PruneFailed, message: 'delete failed, errors: ConfigMap/default/old delete failed: configmaps "old" is forbidden: User "system:serviceaccount:default:tenant" cannot delete resource "configmaps" in API group "" in the namespace "default";'}
      inventory: {entries: [{id: default_kept__ConfigMap}, {id: default_old__ConfigMap}]}
- apply: |
    {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: tenant}, rules: [{apiGroups: ["", rbac.authorization.k8s.io], resources: [configmaps, roles], verbs: [get, patch, create, delete]}]}
- reconcile: {resource: kustomization/app}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'True'}
      inventory: {entries: [{id: default_kept__ConfigMap}]}
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: old, namespace: default}}
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/role.yaml: |
        {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: more, namespace: default}, rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}]}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'False', reason: ReconciliationFailed, message: 'Role/default/more dry-run failed (Forbidden): ... is attempting to grant RBAC permissions not currently held:...'}

# A deletion that is refused is tried again, until the account has gone.
- delete: {resource: rolebinding/tenant}
- delete: {resource: kustomization/app}
- advance: 5s
- expect:
  - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: app, deletionTimestamp: "..."}}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: Kustomization, name: app}
    type: Warning
    message: 'pruning for deleted resource failed'
- delete: {resource: serviceaccount/tenant}
- advance: 10s
- absent:
  - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: app}}
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: kept, namespace: default}}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: Kustomization, name: app}
    type: Warning
    message: "unable to prune objects: \nConfigMap/default/kept"
