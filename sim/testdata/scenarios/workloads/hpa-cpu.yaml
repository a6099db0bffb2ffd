apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  An HPA at most doubles the replicas in one step and stops at maxReplicas. Even after hours with no change, it
  waits five minutes before it scales down.
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: load}
    spec: {namespace: default, cpu: 500m}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers: [{name: main, image: "web:1", resources: {requests: {cpu: 100m}}}]
    ---
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web, namespace: default}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
      maxReplicas: 6
      metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]
- advance: 20s
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    spec: {replicas: 4}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {name: web}
    reason: SuccessfulRescale
    message: 'New size: 4; reason: cpu resource utilization (percentage of request) above target'
- advance: 3h
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    spec: {replicas: 6}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web, namespace: default}
    status:
      currentMetrics: [{resource: {current: {averageUtilization: 84, averageValue: 84m}}}]
      conditions:
      - {type: AbleToScale, reason: ReadyForNewScale}
      - {type: ScalingActive, reason: ValidMetricFound}
      - {type: ScalingLimited, status: 'True', reason: TooManyReplicas}
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: load}
    spec: {namespace: default, cpu: 90m}
- advance: 4m50s
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    spec: {replicas: 6}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web, namespace: default}
    status:
      conditions:
      - {type: AbleToScale, reason: ScaleDownStabilized}
      - {type: ScalingActive}
      - {type: ScalingLimited}
- advance: 10s
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    spec: {replicas: 2}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {name: web}
    reason: SuccessfulRescale
    message: 'New size: 2; reason: All metrics below target'
