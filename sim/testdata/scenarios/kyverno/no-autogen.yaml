apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A policy for pods without autogen lets a Deployment in, and refuses its pods.
with: [kyverno]
steps:
- apply: |
    apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: owner, annotations: {pod-policies.kyverno.io/autogen-controllers: none}}
    spec:
      validationFailureAction: Enforce
      rules:
      - name: has-owner
        match: {any: [{resources: {kinds: [Pod], namespaces: [default]}}]}
        validate: {pattern: {metadata: {labels: {owner: "?*"}}}}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: main, image: "web:1"}]}
- advance: 10s
- absent:
  - {apiVersion: v1, kind: Pod, metadata: {labels: {app: web}}}
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    status: {conditions: {contains: [{type: ReplicaFailure, message: "...rule has-owner failed at path /metadata/labels/owner/..."}]}}
- patch: {resource: deployment/web, merge: {spec: {template: {metadata: {labels: {owner: shop}}}}}}
- advance: 10s
- expect:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, status: {availableReplicas: 1}}
