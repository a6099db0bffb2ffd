apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A paused Deployment scales but does not roll out, and minReadySeconds delays availability.
steps:
- apply: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    spec:
      replicas: 1
      minReadySeconds: 10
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
    status: {readyReplicas: 1, availableReplicas: null}
- advance: 10s
- patch:
    resource: deployment/web
    namespace: default
    merge: {spec: {paused: true}}
- patch:
    resource: deployment/web
    namespace: default
    strategic: {spec: {template: {spec: {containers: [{name: main, image: "web:2"}]}}}}
- scale: {resource: deployment/web, namespace: default, replicas: 2}
- advance: 20m
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    status:
      availableReplicas: 2
      updatedReplicas: null
      conditions:
      - {type: Available, status: 'True'}
      - {type: Progressing, status: Unknown, reason: DeploymentPaused}
- patch:
    resource: deployment/web
    namespace: default
    merge: {spec: {paused: false}}
- advance: 30s
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    status:
      replicas: 2
      updatedReplicas: 2
      conditions:
      - {type: Available, status: 'True'}
      - {type: Progressing, reason: NewReplicaSetAvailable}
