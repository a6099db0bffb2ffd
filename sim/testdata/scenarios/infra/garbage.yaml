apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  Background deletion deletes dependents after their owner, foreground deletion deletes them first, and orphan
  deletion keeps them.
steps:
- apply: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: back}
    spec:
      replicas: 1
      selector: {matchLabels: {app: back}}
      template:
        metadata: {labels: {app: back}}
        spec:
          containers: [{name: main, image: app}]
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: fore}
    spec:
      replicas: 1
      selector: {matchLabels: {app: fore}}
      template:
        metadata: {labels: {app: fore}}
        spec:
          containers: [{name: main, image: app}]
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: kept}
    spec:
      replicas: 1
      selector: {matchLabels: {app: kept}}
      template:
        metadata: {labels: {app: kept}}
        spec:
          containers: [{name: main, image: app}]
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: stray, ownerReferences: [{apiVersion: v1, kind: Secret, name: gone, uid: "1"}]}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: early, ownerReferences: [{apiVersion: example.com/v1, kind: Widget, name: w, uid: "2"}]}
- settle: 30m
- absent:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: stray, namespace: default}
- expect:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: early, namespace: default}
# When the garbage collector deletes a dependent, the dependent's own finalizer sets the propagation policy.
- patch: {resource: deployment/fore, merge: {metadata: {finalizers: [foregroundDeletion], ownerReferences: [{apiVersion: v1, kind: Secret, name: gone, uid: "1"}]}}}
- patch: {resource: deployment/kept, merge: {metadata: {finalizers: [orphan], ownerReferences: [{apiVersion: v1, kind: Secret, name: gone, uid: "1"}]}}}
- delete: {resource: deployment/back}
- advance: 500ms
- absent:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: back, namespace: default}
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {labels: {app: back}, namespace: default}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: kept, namespace: default}
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: fore, namespace: default}
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {labels: {app: fore}, finalizers: [foregroundDeletion], namespace: default}
- settle: 30m
- absent:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: fore, namespace: default}
  - apiVersion: v1
    kind: Pod
    metadata: {labels: {app: fore}, namespace: default}
  - apiVersion: v1
    kind: Pod
    metadata: {labels: {app: back}, namespace: default}
- expect:
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {labels: {app: kept}, ownerReferences: null, namespace: default}
  - apiVersion: v1
    kind: Pod
    metadata: {labels: {app: kept}, namespace: default}
    status:
      phase: Running
      containerStatuses: [{ready: true}]
