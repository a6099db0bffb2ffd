apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  A NoSchedule taint keeps new DaemonSet pods off a node, and NoExecute also evicts existing ones, unless they
  tolerate the taint. A cordon does neither.
steps:
- patch: {resource: node/node-1, merge: {spec: {taints: [{key: pool, value: gpu, effect: NoSchedule}]}}}
- patch: {resource: node/node-3, merge: {spec: {unschedulable: true}}}
- apply: |
    apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: agent}
    spec:
      selector: {matchLabels: {app: agent}}
      template:
        metadata: {labels: {app: agent}}
        spec:
          containers: [{name: main, image: "agent:1"}]
- advance: 5s
- expect:
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: agent}
    status: {desiredNumberScheduled: 2, numberAvailable: 2}
  - {apiVersion: v1, kind: Pod, metadata: {labels: {app: agent}}, spec: {nodeName: node-3}}
- patch: {resource: node/node-2, merge: {spec: {taints: [{key: pool, value: gpu, effect: NoSchedule}]}}}
- advance: 1m
- expect:
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: agent}
    status: {desiredNumberScheduled: 1, numberMisscheduled: 1}
  - {apiVersion: v1, kind: Pod, metadata: {labels: {app: agent}}, spec: {nodeName: node-2}, status: {phase: Running}}
- patch: {resource: node/node-2, merge: {spec: {taints: [{key: pool, value: gpu, effect: NoExecute}]}}}
- advance: 5s
- expect:
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: agent}
    status: {desiredNumberScheduled: 1, numberMisscheduled: 0}
- patch: {resource: daemonset/agent, merge: {spec: {template: {spec: {tolerations: [{key: pool, operator: Exists}]}}}}}
- advance: 20s
- expect:
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: agent}
    status: {desiredNumberScheduled: 3, numberAvailable: 3, updatedNumberScheduled: 3}
