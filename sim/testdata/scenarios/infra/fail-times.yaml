apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: failTimes counts the runs of a container that is restarted. For a Job, it counts pods.
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: flaky}
    spec: {image: app, exitCode: 1, failTimes: 2}
    ---
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: registry}
    spec: {image: slow, pullFails: true, failTimes: 1}
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: web}
    spec:
      containers: [{name: main, image: app}]
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: pulled}
    spec:
      containers: [{name: main, image: slow}]
    ---
    apiVersion: batch/v1
    kind: Job
    metadata: {name: migrate}
    spec:
      template:
        spec: {restartPolicy: OnFailure, containers: [{name: main, image: app}]}
- advance: 10s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: pulled, namespace: default}
    status:
      phase: Pending
- settle: 30m
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: default}
    status:
      containerStatuses: [{ready: true, restartCount: 2}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: pulled, namespace: default}
    status:
      phase: Running
      containerStatuses: [{ready: true}]
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: migrate, namespace: default}
    status: {failed: 2, succeeded: 1}
