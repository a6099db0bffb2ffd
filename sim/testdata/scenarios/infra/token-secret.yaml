apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A service account token Secret is populated, and is deleted with its service account.
steps:
- apply: |
    apiVersion: v1
    kind: ServiceAccount
    metadata: {name: robot}
    ---
    apiVersion: v1
    kind: Secret
    metadata: {name: token, annotations: {kubernetes.io/service-account.name: robot}}
    type: kubernetes.io/service-account-token
- settle: 30m
- expect:
  - apiVersion: v1
    kind: Secret
    metadata: {name: token, namespace: default}
    data: {namespace: ZGVmYXVsdA==, token: '...', ca.crt: '...'}
- delete: {resource: serviceaccount/robot}
- settle: 30m
- absent:
  - apiVersion: v1
    kind: Secret
    metadata: {name: token, namespace: default}
