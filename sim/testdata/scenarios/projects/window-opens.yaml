apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: An automated sync waits for an allow window, in its time zone, and starts at a later poll.
profile: stock
steps:
- commit:
    repo: https://git.example.com/fleet.git
    files:
      dev/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: dev}, data: {colour: blue}}'
      prod/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: prod}, data: {colour: blue}}'
# The scenario starts at 12:00 UTC, which is 21:00 in Tokyo.
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: team, namespace: argocd}
    spec:
      sourceRepos: ['*']
      destinations: [{server: '*', namespace: '*'}]
      syncWindows:
      - {kind: allow, schedule: 10 21 * * *, duration: 1h, timeZone: Asia/Tokyo, applications: ['*']}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: web, namespace: argocd}
    spec:
      project: team
      source: {repoURL: "https://git.example.com/fleet.git", path: dev}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}}
- advance: 9m
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: dev, namespace: default}}
- advance: 7m
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: dev, namespace: default}}
