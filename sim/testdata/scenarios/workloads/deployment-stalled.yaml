apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  A stalled rollout is scaled proportionally, exceeds its progress deadline, and recovers with a working image.
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: missing}
    spec: {image: "missing*", pullFails: true}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    spec:
      replicas: 10
      progressDeadlineSeconds: 60
      strategy: {rollingUpdate: {maxSurge: 3, maxUnavailable: 2}}
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers: [{name: main, image: "web:1"}]
- advance: 5s
- patch:
    resource: deployment/web
    namespace: default
    strategic: {spec: {template: {spec: {containers: [{name: main, image: "missing:2"}]}}}}
- advance: 5s
- expect:
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {namespace: default, annotations: {deployment.kubernetes.io/revision: '1'}}
    spec: {replicas: 8}
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {namespace: default, annotations: {deployment.kubernetes.io/revision: '2'}}
    spec: {replicas: 5}
- scale: {resource: deployment/web, namespace: default, replicas: 15}
- advance: 55s
- expect:
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {namespace: default, annotations: {deployment.kubernetes.io/revision: '1'}}
    spec: {replicas: 11}
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {namespace: default, annotations: {deployment.kubernetes.io/revision: '2'}}
    spec: {replicas: 7}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    status:
      conditions:
      - {type: Available}
      - {type: Progressing, reason: ReplicaSetUpdated}
- advance: 10s
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    status:
      conditions:
      - {type: Available}
      - {type: Progressing, status: 'False', reason: ProgressDeadlineExceeded, message: 'ReplicaSet "web-..." has timed out progressing.'}
- patch:
    resource: deployment/web
    namespace: default
    strategic: {spec: {template: {spec: {containers: [{name: main, image: "web:3"}]}}}}
- advance: 30s
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    status:
      replicas: 15
      updatedReplicas: 15
      conditions:
      - {type: Available, status: 'True'}
      - {type: Progressing, reason: NewReplicaSetAvailable}
