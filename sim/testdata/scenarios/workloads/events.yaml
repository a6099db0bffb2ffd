apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Similar Events are combined, a flood of Events is rate-limited, and all Events expire after an hour.
steps:
- apply: |
    apiVersion: v1
    kind: ReplicationController
    metadata: {name: web, namespace: default}
    spec:
      replicas: 40
      selector: {app: web}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers: [{name: main, image: "web:1"}]
- advance: 59m
- expect:
  - apiVersion: v1
    kind: ReplicationController
    metadata: {name: web, namespace: default}
    status: {replicas: 40, availableReplicas: 40}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {name: web}
    reason: SuccessfulCreate
    message: '(combined from similar events): Created pod: web-...'
    count: 16
    source: {component: replication-controller}
- advance: 3m
- absent:
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
