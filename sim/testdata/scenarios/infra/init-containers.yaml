apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  Init containers run in order, before the regular containers start. A sidecar runs alongside the regular
  containers and stops when they have finished.
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: slow}
    spec: {image: slow, runFor: 20s}
    ---
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: broken}
    spec: {image: broken, exitCode: 1}
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: task}
    spec:
      restartPolicy: Never
      initContainers: [{name: proxy, image: proxy, restartPolicy: Always}, {name: setup, image: slow}]
      containers: [{name: main, image: app}]
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: web}
    spec:
      initContainers: [{name: proxy, image: proxy, restartPolicy: Always}, {name: setup, image: broken}]
      containers: [{name: main, image: app}]
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: plain}
    spec:
      initContainers: [{name: proxy, image: proxy, restartPolicy: Always}, {name: setup, image: app}]
      containers: [{name: main, image: app}]
- advance: 3s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: plain, namespace: default}
    status:
      phase: Running
      containerStatuses: [{ready: true}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: task, namespace: default}
    status:
      phase: Pending
      initContainerStatuses: [{name: proxy, ready: true}, {name: setup, started: true}]
      containerStatuses: [{state: {waiting: {reason: PodInitializing}}}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: default}
    status:
      phase: Pending
      initContainerStatuses: [{name: proxy}, {name: setup, state: {waiting: {reason: CrashLoopBackOff}}}]
- advance: 18s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: task, namespace: default}
    status:
      phase: Running
      containerStatuses: [{ready: true}]
- advance: 3s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: task, namespace: default}
    status:
      phase: Succeeded
      initContainerStatuses: [{name: proxy, state: {terminated: {exitCode: 0}}}, {name: setup, ready: true}]
