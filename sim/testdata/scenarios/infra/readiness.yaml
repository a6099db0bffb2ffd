apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: readyAfter delays readiness and neverReady prevents it. The more specific of two PodBehaviors wins.
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: all}
    spec: {readyAfter: 30s, stopAfter: 10s}
    ---
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: a-quick-one}
    spec: {selector: {matchLabels: {speed: quick}}, readyAfter: 1s}
    ---
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: sick}
    spec: {image: sick, neverReady: true}
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: slow}
    spec:
      containers: [{name: main, image: app}]
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: quick, labels: {speed: quick}}
    spec:
      containers: [{name: main, image: app}]
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: sick}
    spec:
      containers: [{name: main, image: sick}]
- advance: 1500ms
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: quick, namespace: default}
    status:
      phase: Running
      containerStatuses: [{ready: true}]
- advance: 27s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: slow, namespace: default}
    status:
      phase: Running
      containerStatuses: [{ready: false}]
- settle: 30m
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: slow, namespace: default}
    status:
      phase: Running
      containerStatuses: [{ready: true}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: sick, namespace: default}
    status:
      phase: Running
      containerStatuses: [{ready: false}]
- delete: {resource: pod/slow}
- advance: 9s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: slow, namespace: default}
- advance: 2s
- absent:
  - apiVersion: v1
    kind: Pod
    metadata: {name: slow, namespace: default}
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: wrong}
    spec: {readyAfter: soon}
  fails: "...spec.readyAfter..."
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: wrong}
    spec: {exitCode: 300}
  fails: "...spec.exitCode..."
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: wrong}
    spec: {cpu: lots}
  fails: "...spec.cpu..."
