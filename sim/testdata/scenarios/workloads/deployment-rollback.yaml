apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  Restoring an old template makes its ReplicaSet the latest revision, and ReplicaSets beyond
  revisionHistoryLimit are deleted.
steps:
- apply: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    spec:
      replicas: 3
      revisionHistoryLimit: 1
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers: [{name: main, image: "web:1"}]
- advance: 5s
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    status:
      availableReplicas: 3
      observedGeneration: 1
      conditions:
      - {type: Available, status: 'True'}
      - {type: Progressing, reason: NewReplicaSetAvailable}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {name: web}
    reason: ScalingReplicaSet
    message: 'Scaled up replica set web-... from 0 to 3'
    source: {component: deployment-controller}
- patch:
    resource: deployment/web
    namespace: default
    merge: {spec: {template: {metadata: {labels: {release: second}}}}}
- advance: 1s
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    status: {replicas: 4, updatedReplicas: 1, availableReplicas: 3}
- advance: 15s
- patch:
    resource: deployment/web
    namespace: default
    merge: {spec: {template: {metadata: {labels: {release: null}}}}}
- advance: 15s
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default, generation: 3, annotations: {deployment.kubernetes.io/revision: '3'}}
    status:
      replicas: 3
      updatedReplicas: 3
      conditions:
      - {type: Available, status: 'True'}
      - {type: Progressing, reason: NewReplicaSetAvailable}
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {namespace: default, annotations: {deployment.kubernetes.io/revision: '3', deployment.kubernetes.io/revision-history: '1'}}
    spec: {replicas: 3}
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {namespace: default, annotations: {deployment.kubernetes.io/revision: '2'}}
    spec: {replicas: 0}
- patch:
    resource: deployment/web
    namespace: default
    strategic: {spec: {template: {spec: {containers: [{name: main, image: "web:3"}]}}}}
- advance: 15s
- expect:
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {namespace: default, annotations: {deployment.kubernetes.io/revision: '3'}}
    spec: {replicas: 0}
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {namespace: default, annotations: {deployment.kubernetes.io/revision: '4'}}
    spec: {replicas: 3}
- absent:
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {namespace: default, labels: {release: second}}
