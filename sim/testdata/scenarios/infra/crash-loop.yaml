apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  A crashing container backs off for up to 5 minutes, and recovers as soon as the PodBehavior is deleted.
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: broken}
    spec: {image: "app*", exitCode: 3}
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: web}
    spec:
      containers: [{name: main, image: app}]
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: once}
    spec:
      restartPolicy: Never
      containers: [{name: main, image: app}]
- advance: 35s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: default}
    status:
      phase: Running
      containerStatuses:
      - ready: false
        restartCount: 2
        state: {waiting: {reason: CrashLoopBackOff, message: 'back-off 40s restarting failed container=main pod=web_default(...)'}}
        lastState: {terminated: {exitCode: 3, reason: Error}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: once, namespace: default}
    status:
      phase: Failed
- advance: 10m
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: default}
    status:
      containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff, message: 'back-off 5m0s ...'}}}]
- delete: {resource: podbehavior/broken}
- advance: 1s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: default}
    status:
      phase: Running
      containerStatuses: [{ready: true}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: once, namespace: default}
    status:
      phase: Failed
# A PodBehavior also applies to pods that are already running.
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: broken}
    spec: {exitCode: 1}
- advance: 1s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: default}
    status:
      containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]
