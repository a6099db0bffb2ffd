apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  Pod affinity and anti-affinity decide where pods go, and a replica that fitted no node is scheduled when a
  node is added.
steps:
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
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]
          containers: [{name: main, image: app}]
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: cache}
    spec:
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}]
      containers: [{name: main, image: app}]
- settle: 30m
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    status: {readyReplicas: 3}
  - apiVersion: v1
    kind: Pod
    metadata: {name: cache, namespace: default}
    status:
      conditions:
      - reason: Unschedulable
        message: '0/3 nodes are available: 3 node(s) didn''t match pod affinity rules....'
  - apiVersion: v1
    kind: Pod
    metadata: {labels: {app: web}, namespace: default}
    status:
      conditions:
      - reason: Unschedulable
        message: '0/3 nodes are available: 3 node(s) didn''t match pod anti-affinity rules....'
- apply: |
    apiVersion: v1
    kind: Node
    metadata: {name: extra}
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: db, labels: {app: db}}
    spec:
      nodeName: node-2
      containers: [{name: main, image: app}]
- settle: 30m
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    status: {readyReplicas: 4}
  - apiVersion: v1
    kind: Pod
    metadata: {name: cache, namespace: default}
    spec: {nodeName: node-2}
  - apiVersion: v1
    kind: Pod
    metadata: {labels: {app: web}, namespace: default}
    spec: {nodeName: extra}
- apply: |
    apiVersion: v1
    kind: Pod
    metadata: {name: intruder, labels: {app: web}}
    spec:
      containers: [{name: main, image: app}]
- advance: 1s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: intruder, namespace: default}
    status:
      conditions:
      - reason: Unschedulable
        message: '0/4 nodes are available: 4 node(s) didn''t satisfy existing pods anti-affinity rules....'
