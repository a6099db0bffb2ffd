apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A release acts as its service account, or in the cluster of its kubeconfig.
steps:
- include: include/shop-chart.yaml
- apply: |
    apiVersion: v1
    kind: ServiceAccount
    metadata: {name: tenant}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      serviceAccountName: tenant
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: remote}
    spec:
      interval: 10m
      chartRef: {kind: HelmChart, name: shop}
      kubeConfig: {secretRef: {name: spoke}}
- advance: 5s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: StateError, message: "Could not determine release state: failed to retrieve last release from storage: query: failed to query with labels: secrets is forbidden: User \"system:serviceaccount:default:tenant\" cannot list resource \"secrets\" in API group \"\" in the namespace \"default\""}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: remote}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: RESTClientError, message: "could not get KubeConfig secret 'default/spoke': secrets \"spoke\" not found"}
- apply: |
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: {name: tenant}
    rules: [{apiGroups: [""], resources: [secrets, configmaps], verbs: ["*"]}]
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: tenant}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenant}
    subjects: [{kind: ServiceAccount, name: tenant, namespace: default}]
    ---
    apiVersion: v1
    kind: Secret
    metadata: {name: spoke}
    stringData:
      value: |
        current-context: spoke
        contexts: [{name: spoke, context: {cluster: spoke}}]
        clusters: [{name: spoke, cluster: {server: "https://spoke.example.com"}}]
- advance: 15s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: InstallSucceeded}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: remote}
    status:
      conditions:
        contains:
        - {type: Ready, status: "True", reason: InstallSucceeded}
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: remote}}
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.remote.v1}}
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: remote}, data: {colour: blue}}
  - {apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.remote.v1, labels: {status: deployed}}}
  cluster: spoke
- patch: {resource: helmrelease/web, merge: {spec: {values: {port: 80}}}}
- advance: 3s
- expect:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions:
        contains:
        - {type: Ready, status: "False", reason: UpgradeFailed, message: "...: unable to continue with update: could not get information about the resource Service \"web\" in namespace \"default\": services \"web\" is forbidden: ..."}

# Without its account or its kubeconfig, a release is left behind.
- delete: {resource: serviceaccount/tenant}
- delete: {resource: secret/spoke}
- delete: {resource: helmrelease/web}
- delete: {resource: helmrelease/remote}
- advance: 5s
- absent:
  - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}}
  - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: remote}}
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {colour: blue}}
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: remote}, data: {colour: blue}}
  cluster: spoke
