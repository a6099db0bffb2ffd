apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  A new namespace gets its default objects. Its deletion waits for the finalizers of the objects in it, and its
  conditions report that.
steps:
- apply: |
    apiVersion: v1
    kind: Namespace
    metadata: {name: shop}
- advance: 1s
- expect:
  - apiVersion: v1
    kind: ServiceAccount
    metadata: {name: default, namespace: shop}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: kube-root-ca.crt, namespace: shop}
- delete: {resource: serviceaccount/default, namespace: shop}
- advance: 1s
- apply: |
    apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: shop}
    spec:
      containers: [{name: main, image: app}]
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: held, namespace: shop, finalizers: [example.com/hold]}
- settle: 30m
- delete: {resource: namespace/shop}
- settle: 30m
- absent:
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: shop}
- expect:
  - apiVersion: v1
    kind: Namespace
    metadata: {name: shop}
    status:
      phase: Terminating
      conditions:
      - {reason: ResourcesDiscovered, status: "False"}
      - {reason: ParsedGroupVersions, status: "False"}
      - {reason: ContentDeleted, status: "False"}
      - {reason: SomeResourcesRemain, message: 'Some resources are remaining: configmaps. has 1 resource instances'}
      - reason: SomeFinalizersRemain
        message: 'Some content in the namespace has finalizers remaining: example.com/hold in 1 resource instances'
- patch: {resource: configmap/held, namespace: shop, merge: {metadata: {finalizers: null}}}
- settle: 30m
- absent:
  - apiVersion: v1
    kind: Namespace
    metadata: {name: shop}
