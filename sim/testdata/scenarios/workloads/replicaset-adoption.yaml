apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  A ReplicaSet adopts a matching pod, releases a relabelled pod, and deletes the pod with the lowest deletion
  cost first.
steps:
- apply: |
    apiVersion: v1
    kind: Pod
    metadata: {name: stray, namespace: default, labels: {app: web}}
    spec: {containers: [{name: main, image: "web:1"}]}
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: cheap, namespace: default, labels: {app: web}, annotations: {controller.kubernetes.io/pod-deletion-cost: '-5'}}
    spec: {containers: [{name: main, image: "web:1"}]}
    ---
    apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {name: web, namespace: default}
    spec:
      replicas: 2
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers: [{name: main, image: "web:1"}]
- advance: 5s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: stray, namespace: default, ownerReferences: [{kind: ReplicaSet, name: web, controller: true}]}
- patch:
    resource: pod/stray
    namespace: default
    merge: {metadata: {labels: {app: other}}}
- advance: 5s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: stray, namespace: default, ownerReferences: null}
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {name: web, namespace: default}
    status: {replicas: 2, readyReplicas: 2}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {name: web}
    reason: SuccessfulCreate
    message: 'Created pod: web-...'
- scale: {resource: replicaset/web, namespace: default, replicas: 1}
- advance: 5s
- expect:
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {name: web}
    reason: SuccessfulDelete
    message: 'Deleted pod: cheap'
- absent:
  - apiVersion: v1
    kind: Pod
    metadata: {name: cheap, namespace: default}
