apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  Topology spread constraints and host ports limit where pods go.
steps:
- apply: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: agent}
    spec:
      replicas: 4
      selector: {matchLabels: {app: agent}}
      template:
        metadata: {labels: {app: agent}}
        spec:
          containers: [{name: main, image: app, ports: [{containerPort: 80, hostPort: 80}]}]
- advance: 10s
- patch: {resource: node/node-3, merge: {spec: {unschedulable: true}}}
- apply: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 4
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          topologySpreadConstraints:
          - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}
          containers: [{name: main, image: app}]
- advance: 10s
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: agent, namespace: default}
    status: {readyReplicas: 3}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    status: {readyReplicas: 2}
  - apiVersion: v1
    kind: Pod
    metadata: {labels: {app: web}, namespace: default}
    status:
      conditions:
      - reason: Unschedulable
        message: '... 2 node(s) didn''t match pod topology spread constraints....'
- patch: {resource: node/node-3, merge: {spec: {unschedulable: false}}}
- advance: 10s
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    status: {readyReplicas: 4}
