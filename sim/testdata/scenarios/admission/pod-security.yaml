apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Pod Security lets a Deployment in and keeps its pods out.
steps:
- apply: |
    {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: lax}}}
  fails: '...must be one of privileged, baseline, restricted'
- apply: |
    apiVersion: v1
    kind: Namespace
    metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: baseline}}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: shop}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {hostNetwork: true, containers: [{name: main, image: web}]}
- advance: 5s
- expect:
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {namespace: shop, labels: {app: web}}
    status:
      conditions:
      - type: ReplicaFailure
        message: 'pods "web-..." is forbidden: violates PodSecurity "baseline:latest": host namespaces (hostNetwork=true)'
- absent:
  - {apiVersion: v1, kind: Pod, metadata: {namespace: shop, labels: {app: web}}}
