apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A DaemonSet updates one node at a time, supports maxSurge, and follows its node selector.
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: missing}
    spec: {image: "missing*", pullFails: true}
    ---
    apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: agent, namespace: default}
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
    metadata: {name: agent, namespace: default}
    status: {desiredNumberScheduled: 3, numberAvailable: 3, updatedNumberScheduled: 3}
- patch:
    resource: daemonset/agent
    namespace: default
    strategic: {spec: {template: {spec: {containers: [{name: main, image: "missing:2"}]}}}}
- advance: 1m
- expect:
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: agent, namespace: default}
    status: {numberAvailable: 2, numberUnavailable: 1, updatedNumberScheduled: 1}
- patch:
    resource: daemonset/agent
    namespace: default
    strategic: {spec: {template: {spec: {containers: [{name: main, image: "agent:3"}]}}}}
- advance: 20s
- expect:
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: agent, namespace: default}
    status: {numberAvailable: 3, updatedNumberScheduled: 3}
  - apiVersion: apps/v1
    kind: ControllerRevision
    metadata: {namespace: default, labels: {app: agent}}
    revision: 3
- patch:
    resource: daemonset/agent
    namespace: default
    merge: {spec: {updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}}
- patch:
    resource: daemonset/agent
    namespace: default
    strategic: {spec: {template: {spec: {containers: [{name: main, image: "missing:4"}]}}}}
- advance: 1m
- expect:
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: agent, namespace: default}
    status: {numberAvailable: 3}
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: default, labels: {app: agent}}
    spec: {containers: [{image: "missing:4"}]}
- patch:
    resource: daemonset/agent
    namespace: default
    strategic: {spec: {template: {spec: {containers: [{name: main, image: "agent:5"}]}}}}
- advance: 20s
- expect:
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: agent, namespace: default}
    status: {numberAvailable: 3, updatedNumberScheduled: 3}
- patch:
    resource: daemonset/agent
    namespace: default
    merge: {spec: {template: {spec: {nodeSelector: {disk: tape}}}}}
- advance: 5s
- expect:
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: agent, namespace: default}
    status: {desiredNumberScheduled: 0, numberMisscheduled: 0}
- absent:
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: default, labels: {app: agent}}
