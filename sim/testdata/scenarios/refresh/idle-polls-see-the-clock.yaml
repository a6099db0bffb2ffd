apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: After many idle polls, a Lua check that reads the clock still changes its answer, and a sync window still opens.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      timed/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: timed}}'
      late/account.yaml: '{apiVersion: v1, kind: ServiceAccount, metadata: {name: late}}'
- apply: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: argocd-cm, namespace: argocd}
    data:
      resource.customizations.health.ConfigMap: |
        return {status = require("os").date("%H") == "12" and "Progressing" or "Healthy"}
- patch:
    resource: appproject/default
    namespace: argocd
    merge: {spec: {syncWindows: [{kind: allow, schedule: '0 13 * * *', duration: 1h, applications: [late]}]}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: timed, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: timed}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: late, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: late}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}}
- advance: 59m
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: timed, namespace: argocd}, status: {health: {status: Progressing}}}
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: late, namespace: argocd}, status: {sync: {status: OutOfSync}}}
- advance: 10m
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: timed, namespace: argocd}, status: {health: {status: Healthy}}}
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: late, namespace: argocd}, status: {sync: {status: Synced}}}
