apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  An aggregating ClusterRole has the rules of the roles that it selects.
steps:
- apply: |
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: monitoring}
    aggregationRule: {clusterRoleSelectors: [{matchLabels: {monitoring: "true"}}]}
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: a, labels: {monitoring: "true"}}
    rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: b, labels: {monitoring: "true"}}
    rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: c, labels: {monitoring: "true"}}
    rules: [{apiGroups: [""], resources: [nodes], verbs: [get]}]
- settle: 30m
- expect:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: monitoring}
    rules: [{resources: [pods]}, {resources: [nodes]}]
- delete: {resource: clusterrole/c}
- settle: 30m
- expect:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: monitoring}
    rules: [{resources: [pods]}]
