apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  By default a pod is ready after 2 s, finishes after 5 s if it runs to completion, and is gone 1 s after its
  deletion.
steps:
- apply: |
    apiVersion: v1
    kind: Pod
    metadata: {name: web}
    spec:
      containers: [{name: main, image: app}]
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: task}
    spec:
      restartPolicy: Never
      containers: [{name: main, image: app}]
- advance: 1900ms
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: default}
    status:
      phase: Pending
      containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: Pod, name: web}
    reason: Scheduled
    message: 'Successfully assigned default/web to node-...'
- advance: 200ms
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: default}
    status:
      phase: Running
      podIP: 10.244...
      hostIP: 172.18...
      containerStatuses: [{ready: true, restartCount: 0}]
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
    metadata: {name: web, namespace: default}
    status:
      phase: Running
      containerStatuses: [{ready: true}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: task, namespace: default}
    status:
      phase: Succeeded
      containerStatuses: [{state: {terminated: {exitCode: 0, reason: Completed}}}]
- delete: {resource: pod/web}
- advance: 900ms
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: default}
    status:
      phase: Running
      containerStatuses: [{ready: true}]
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: Pod, name: web}
    reason: Killing
    message: 'Stopping container main'
- advance: 200ms
- absent:
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: default}
