apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A Deployment whose pods are rejected has the ReplicaFailure condition until a retry succeeds.
steps:
- apply: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    spec:
      replicas: 1
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          serviceAccountName: absent
          containers: [{name: main, image: "web:1"}]
- advance: 10s
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    status:
      conditions:
      - {type: Progressing, reason: NewReplicaSetCreated}
      - {type: Available, status: 'False'}
      - {type: ReplicaFailure, reason: FailedCreate, message: '...serviceaccount "absent" not found'}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {name: web-...}
    reason: FailedCreate
    message: 'Error creating: pods ...'
    count: '>=5'
- apply: |
    apiVersion: v1
    kind: ServiceAccount
    metadata: {name: absent, namespace: default}
- advance: 20s
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    status:
      conditions:
      - {type: Available, status: 'True'}
      - {type: Progressing, reason: NewReplicaSetAvailable}
