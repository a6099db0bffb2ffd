apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A project that has just been tightened fails the tasks of a sync; once a refresh has seen it, the sync does not start.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: team, namespace: argocd}
    spec: {sourceRepos: ['*'], destinations: [{server: '*', namespace: default}]}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: team
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {}
- advance: 5s
- patch: {resource: appproject/team, namespace: argocd, merge: {spec: {destinations: [{server: '*', namespace: other}]}}}
- sync: {app: shop}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      operationState: {phase: Failed, message: "...tasks are not valid: namespace default is not permitted in project 'team'"}
- sync: {app: shop}
- advance: 5s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      operationState: {phase: Error, message: 'InvalidSpecError: application destination server ...'}
