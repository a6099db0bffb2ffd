apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A container is OOMKilled when its memory usage, which may grow over time, exceeds its limit.
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: leak}
    spec: {memory: 50Mi, load: [{after: 1m, memory: 200Mi}]}
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: web}
    spec:
      containers: [{name: main, image: app, resources: {limits: {memory: 100Mi}}}]
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: unlimited}
    spec:
      containers: [{name: main, image: app}]
- advance: 55s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: default}
    status:
      phase: Running
      containerStatuses: [{ready: true}]
- advance: 10s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: default}
    status:
      containerStatuses: [{ready: false, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: unlimited, namespace: default}
    status:
      phase: Running
      containerStatuses: [{ready: true}]
