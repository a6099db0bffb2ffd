apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  An image that cannot be pulled gives ErrImagePull and then ImagePullBackOff, until the image is changed.
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: missing}
    spec: {image: "*/missing:*", pullFails: true}
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: web}
    spec:
      containers: [{name: main, image: "registry.test/team/missing:1"}]
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: typo}
    spec:
      containers: [{name: main, image: "Upper/Case:tag:tag"}]
- advance: 3s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: default}
    status:
      phase: Pending
      containerStatuses: [{state: {waiting: {reason: ErrImagePull}}}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: typo, namespace: default}
    status:
      containerStatuses: [{state: {waiting: {reason: InvalidImageName}}}]
- advance: 3s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: default}
    status:
      phase: Pending
      containerStatuses: [{state: {waiting: {reason: ImagePullBackOff}}}]
- settle: 30m
- patch: {resource: pod/web, strategic: {spec: {containers: [{name: main, image: app}]}}}
- advance: 1s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: default}
    status:
      phase: Running
      containerStatuses: [{ready: true}]
