apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A pod gets its account, token, priority, tolerations and runtime class overhead.
steps:
- apply: |
    apiVersion: v1
    kind: Namespace
    metadata: {name: shop}
    ---
    apiVersion: scheduling.k8s.io/v1
    kind: PriorityClass
    metadata: {name: usual}
    value: 100
    globalDefault: true
    ---
    apiVersion: node.k8s.io/v1
    kind: RuntimeClass
    metadata: {name: sandbox}
    handler: runsc
    overhead: {podFixed: {cpu: 250m}}
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: shop}
    spec: {runtimeClassName: sandbox, containers: [{name: main, image: web}]}
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: shop}
    spec:
      serviceAccountName: default
      priorityClassName: usual
      priority: 100
      overhead: {cpu: 250m}
      volumes: [{name: kube-api-access-...}]
      containers:
      - volumeMounts: [{name: kube-api-access-..., mountPath: /var/run/secrets/kubernetes.io/serviceaccount}]
      tolerations:
      - {key: node.kubernetes.io/not-ready, tolerationSeconds: 300}
      - {key: node.kubernetes.io/unreachable, tolerationSeconds: 300}
- apply: |
    {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {serviceAccountName: ghost, containers: [{name: main, image: web}]}}
  fails: '...pods "a" is forbidden: error looking up service account default/ghost: serviceaccount "ghost" not found'
- apply: |
    {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {priorityClassName: ghost, containers: [{name: main, image: web}]}}
  fails: '...pods "a" is forbidden: no PriorityClass with name ghost was found'
- apply: |
    {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {runtimeClassName: ghost, containers: [{name: main, image: web}]}}
  fails: '...pods "a" is forbidden: pod rejected: RuntimeClass "ghost" not found'
