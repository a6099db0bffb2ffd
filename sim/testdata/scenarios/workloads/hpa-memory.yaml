apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  Adding pods does not reduce each pod's memory usage, so an HPA on memory scales up to maxReplicas. It scales
  down only when the usage falls.
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: heavy}
    spec: {namespace: default, memory: 150Mi}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 2
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers: [{name: main, image: "web:1", resources: {requests: {memory: 200Mi}}}]
    ---
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
      maxReplicas: 6
      metrics: [{type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 50}}}]
# Usage of 75% with a target of 50% scales 2 pods to 3 and then to 5. The next step would be 8.
- advance: 20s
- expect:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 3}}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    reason: SuccessfulRescale
    message: 'New size: 3; reason: memory resource utilization (percentage of request) above target'
- advance: 15s
- expect:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 5}}
- advance: 1m
- expect:
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web}
    status:
      currentReplicas: 6
      currentMetrics: [{resource: {name: memory, current: {averageUtilization: 75}}}]
      conditions: [{type: AbleToScale}, {type: ScalingActive}, {type: ScalingLimited, reason: TooManyReplicas}]
# Usage of 25% with a target of 50% halves the replicas, after the stabilization window of five minutes.
- patch: {resource: podbehavior/heavy, merge: {spec: {memory: 50Mi}}}
- advance: 4m30s
- expect:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 6}}
- eventually:
    within: 45s
    expect:
    - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 3}}
