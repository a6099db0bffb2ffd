apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  The scheduler respects resource requests, node selectors, taints, cordons and scheduling gates, and retries
  when they change.
steps:
- patch: {resource: node/node-1, merge: {spec: {unschedulable: true}}}
- patch: {resource: node/node-2, merge: {spec: {taints: [{key: gpu, effect: NoSchedule}]}}}
- apply: |
    apiVersion: v1
    kind: Pod
    metadata: {name: picky}
    spec:
      nodeSelector: {disk: ssd}
      containers: [{name: main, image: app}]
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: huge}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: "1000"}}}]
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: tolerant}
    spec:
      tolerations: [{key: gpu, operator: Exists}]
      nodeSelector: {kubernetes.io/hostname: node-2}
      containers: [{name: main, image: app}]
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: gated}
    spec:
      schedulingGates: [{name: later}]
      containers: [{name: main, image: app}]
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: first}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: "300"}}}]
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: second}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: "300"}}}]
- settle: 30m
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: picky, namespace: default}
    status:
      conditions:
      - reason: Unschedulable
        message: '0/3 nodes are available: 1 node(s) didn''t match Pod''s node affinity/selector, 1 node(s) had untolerated taint(s), 1 node(s) were unschedulable. preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.'
  - apiVersion: v1
    kind: Pod
    metadata: {name: huge, namespace: default}
    status:
      conditions:
      - reason: Unschedulable
        message: '0/3 nodes are available: 1 Insufficient cpu, ... preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.'
  - apiVersion: v1
    kind: Pod
    metadata: {name: second, namespace: default}
    status:
      conditions:
      - reason: Unschedulable
        message: '... 1 No preemption victims found for incoming pod, 2 Preemption is not helpful for scheduling.'
  - apiVersion: v1
    kind: Pod
    metadata: {name: tolerant, namespace: default}
    spec: {nodeName: node-2}
  - apiVersion: v1
    kind: Pod
    metadata: {name: first, namespace: default}
    spec: {nodeName: node-3}
  - apiVersion: v1
    kind: Pod
    metadata: {name: gated, namespace: default}
    spec: {nodeName: null}
- patch: {resource: node/node-3, merge: {metadata: {labels: {disk: ssd}}}}
- patch: {resource: pod/gated, merge: {spec: {schedulingGates: null}}}
- delete: {resource: pod/first}
- settle: 30m
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: picky, namespace: default}
    spec: {nodeName: node-3}
  - apiVersion: v1
    kind: Pod
    metadata: {name: second, namespace: default}
    spec: {nodeName: node-3}
  - apiVersion: v1
    kind: Pod
    metadata: {name: gated, namespace: default}
    spec: {nodeName: node-3}
