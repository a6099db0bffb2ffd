apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A Rollout takes its template from a Deployment, replaces the Deployment's pods, and is scaled by an HPA.
steps:
- apply: |
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: rollouts.argoproj.io}
    spec:
      group: argoproj.io
      names: {kind: Rollout, plural: rollouts}
      scope: Namespaced
      versions:
      - name: v1alpha1
        served: true
        storage: true
        subresources: {status: {}, scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.HPAReplicas, labelSelectorPath: .status.selector}}
        schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
- apply: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 2
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: main, image: "registry.test/web:1"}]}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {name: web}
    spec:
      workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web, scaleDown: onsuccess}
      strategy: {canary: {}}
    ---
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web}
    spec: {minReplicas: 3, maxReplicas: 5, scaleTargetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: web}}
- advance: 30s
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, status: {phase: Healthy, availableReplicas: 3}}
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 0}}
- patch: {resource: deployment/web, merge: {spec: {template: {spec: {containers: [{name: main, image: "registry.test/web:2"}]}}}}}
- advance: 30s
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, status: {phase: Healthy, updatedReplicas: 3}}
  - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}, spec: {replicas: 3, template: {spec: {containers: [{image: "registry.test/web:2"}]}}}}
