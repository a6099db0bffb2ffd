apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  Pods are evicted at once from a node that is tainted NoExecute, after 40 s from a deleted node, and after 5
  minutes from a node that is not ready.
steps:
- apply: |
    apiVersion: v1
    kind: Pod
    metadata: {name: a}
    spec:
      nodeName: node-1
      containers: [{name: main, image: app}]
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: b}
    spec:
      nodeName: node-2
      containers: [{name: main, image: app}]
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: c}
    spec:
      nodeName: node-3
      containers: [{name: main, image: app}]
- settle: 30m
- patch: {resource: node/node-1, merge: {spec: {taints: [{key: repair, effect: NoExecute}]}}}
- delete: {resource: node/node-2}
- patch: {resource: node/node-3, subresource: status, merge: {status: {conditions: [{type: Ready, status: Unknown}]}}}
- advance: 5s
- absent:
  - apiVersion: v1
    kind: Pod
    metadata: {name: a, namespace: default}
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: b, namespace: default}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: Pod, name: c}
    reason: NodeNotReady
    message: 'Node is not ready'
- advance: 40s
- absent:
  - apiVersion: v1
    kind: Pod
    metadata: {name: b, namespace: default}
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: c, deletionTimestamp: null, namespace: default}
- advance: 5m
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: c, deletionGracePeriodSeconds: 30, namespace: default}
- patch: {resource: node/node-3, subresource: status, merge: {status: {conditions: [{type: Ready, status: "True"}]}}}
- advance: 2s
- absent:
  - apiVersion: v1
    kind: Pod
    metadata: {name: c, namespace: default}
- expect:
  - apiVersion: v1
    kind: Node
    metadata: {name: node-3}
    spec: {taints: null}
