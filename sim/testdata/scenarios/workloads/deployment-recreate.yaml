apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Recreate starts no new pod until the old ones have stopped.
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: slow}
    spec: {image: "web:1", stopAfter: 10s}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    spec:
      replicas: 2
      strategy: {type: Recreate}
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers: [{name: main, image: "web:1"}]
- advance: 5s
- patch:
    resource: deployment/web
    namespace: default
    merge: {spec: {template: {metadata: {labels: {release: second}}}}}
- advance: 5s
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    status: {replicas: null, terminatingReplicas: 2}
- absent:
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: default, labels: {release: second}}
- advance: 10s
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    status:
      updatedReplicas: 2
      conditions:
      - {type: Available, status: 'True'}
      - {type: Progressing, reason: NewReplicaSetAvailable}
