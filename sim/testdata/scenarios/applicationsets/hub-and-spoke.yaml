apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Cluster Secrets make spokes, which a set follows and which can be cut off.
profile: stock
steps:
- commit:
    repo: https://git.example.com/fleet.git
    files:
      dev/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: dev}, data: {colour: blue}}'
- apply: |
    apiVersion: v1
    kind: Secret
    metadata:
      name: east
      namespace: argocd
      labels: {argocd.argoproj.io/secret-type: cluster, env: prod}
    stringData: {name: east, server: "https://east.example.com:6443"}
    ---
    apiVersion: v1
    kind: Secret
    metadata:
      name: west
      namespace: argocd
      labels: {argocd.argoproj.io/secret-type: cluster, env: lab}
    stringData: {name: west, server: "https://west.example.com:6443"}
- advance: 1s
- expect:
  - {apiVersion: v1, kind: Namespace, metadata: {name: default}}
  cluster: west
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: fleet, namespace: argocd}
    spec:
      generators:
      - clusters: {selector: {matchLabels: {env: prod}}}
      template:
        metadata: {name: '{{name}}'}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/fleet.git", path: dev}
          destination: {server: '{{server}}', namespace: default}
          syncPolicy: {automated: {prune: true}}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: east, namespace: argocd}
    status: {sync: {status: Synced}, health: {status: Healthy}}
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: dev, namespace: default}}
  cluster: east
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: dev, namespace: default}}
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: west, namespace: argocd}}
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: dev, namespace: default}}
  cluster: west
- patch:
    resource: secret/west
    namespace: argocd
    merge: {metadata: {labels: {env: prod}}}
- advance: 10s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: dev, namespace: default}}
  cluster: west
- patch:
    resource: secret/east
    namespace: argocd
    merge: {metadata: {annotations: {gitopsim.dev/unreachable: 'true'}}}
- commit:
    repo: https://git.example.com/fleet.git
    files:
      dev/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: dev}, data: {colour: green}}'
- refresh: {app: east}
- refresh: {app: west}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: east, namespace: argocd}
    status:
      sync: {status: Unknown}
- expect:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: dev, namespace: default}
    data: {colour: blue}
  cluster: east
- expect:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: dev, namespace: default}
    data: {colour: green}
  cluster: west
- patch:
    resource: secret/east
    namespace: argocd
    merge: {metadata: {annotations: null}}
- advance: 6m
- expect:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: dev, namespace: default}
    data: {colour: green}
  cluster: east
# Without its Secret a cluster cannot be cleaned up, so its objects stay.
- delete: {resource: secret/west, namespace: argocd}
- advance: 10s
- absent:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: west, namespace: argocd}}
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: dev, namespace: default}}
  cluster: west
