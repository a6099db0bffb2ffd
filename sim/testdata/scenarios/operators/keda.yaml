apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: KEDA's stand-in gives a ScaledObject an HPA, and takes it away during a pause.
steps:
- apply: |
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: scaledobjects.keda.sh}
    spec:
      group: keda.sh
      names: {kind: ScaledObject, plural: scaledobjects}
      scope: Namespaced
      versions:
      - name: v1alpha1
        served: true
        storage: true
        subresources: {status: {}}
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
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: web}
    spec: {scaleTargetRef: {name: web}, minReplicaCount: 0, maxReplicaCount: 6, triggers: [{type: rabbitmq}]}
- advance: 6m
- expect:
  - {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: keda-hpa-web}, spec: {minReplicas: 1, maxReplicas: 6, scaleTargetRef: {kind: Deployment}}}
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 1}}
- apply: |
    {apiVersion: gitopsim.dev/v1alpha1, kind: PodBehavior, metadata: {name: busy}, spec: {image: "*/web:*", cpu: 500m}}
- advance: 2m
- expect:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 5}}
- patch: {resource: scaledobject/web, merge: {metadata: {annotations: {autoscaling.keda.sh/paused: "true"}}}}
- advance: 5s
- expect:
  - {apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: web}, status: {conditions: [{type: Ready}, {type: Paused}]}}
- absent:
  - {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: keda-hpa-web}}
