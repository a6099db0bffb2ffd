apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  A pod waits for the ConfigMaps and Secrets that it needs, unless they are assumed to exist.
steps:
- apply: |
    apiVersion: v1
    kind: Pod
    metadata: {name: env}
    spec:
      containers: [{name: main, image: app, env: [{name: A, valueFrom: {configMapKeyRef: {name: settings, key: a}}}]}]
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: mount}
    spec:
      volumes: [{name: tls, secret: {secretName: tls}}]
      containers: [{name: main, image: app}]
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: optional}
    spec:
      containers: [{name: main, image: app, envFrom: [{secretRef: {name: tls, optional: true}}]}]
- settle: 30m
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: env, namespace: default}
    status:
      containerStatuses: [{state: {waiting: {reason: CreateContainerConfigError, message: 'configmap "settings" not found'}}}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: mount, namespace: default}
    status:
      containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: Pod, name: mount}
    reason: FailedMount
    message: 'MountVolume.SetUp failed for volume "tls" : secret "tls" not found'
  - apiVersion: v1
    kind: Pod
    metadata: {name: optional, namespace: default}
    status:
      phase: Running
      containerStatuses: [{ready: true}]
- apply: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings}
    data: {b: "1"}
- advance: 1s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: env, namespace: default}
    status:
      containerStatuses: [{state: {waiting: {reason: CreateContainerConfigError, message: 'couldn''t find key a in ConfigMap default/settings'}}}]
- apply: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings}
    data: {a: "1"}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: gitopsim, namespace: kube-system}
    data: {assumeSecretsAndConfigMaps: "true"}
- advance: 1s
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: env, namespace: default}
    status:
      phase: Running
      containerStatuses: [{ready: true}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: mount, namespace: default}
    status:
      phase: Running
      containerStatuses: [{ready: true}]
