apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: An Application elsewhere needs the controller's leave and its project's, and tracks as namespace_name.
profile: stock
steps:
- apply: |
    {apiVersion: v1, kind: Namespace, metadata: {name: team}}
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: '1'}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: team}
    spec:
      project: team
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: team, namespace: argocd}
    spec: {sourceRepos: ['*'], destinations: [{server: '*', namespace: '*'}]}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: team}
    status: null
- apply: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: argocd-cmd-params-cm, namespace: argocd}
    data: {application.namespaces: team}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: team}
    status:
      conditions:
      - type: UnknownError
        message: application 'shop' in namespace 'team' is not permitted to use project 'team'
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: team, namespace: argocd}
    spec:
      sourceRepos: ['*']
      destinations: [{server: '*', namespace: '*'}]
      sourceNamespaces: [team]
- refresh: {app: team/shop}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: team}
    status: {sync: {status: Synced}, health: {status: Healthy}, conditions: null}
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: a
      namespace: default
      annotations: {argocd.argoproj.io/tracking-id: 'team_shop:/ConfigMap:default/a'}
- delete: {resource: configmap/a, namespace: default}
- advance: 1s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: team}
    status: {sync: {status: OutOfSync}}
