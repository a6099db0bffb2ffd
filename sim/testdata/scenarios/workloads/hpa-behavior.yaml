apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: An HPA follows the load steps of one container, at the rate that its spec.behavior allows.
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: load}
    spec: {namespace: default, cpu: 50m, load: [{after: 605s, cpu: 300m}]}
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
      metrics: [{type: ContainerResource, containerResource: {name: cpu, container: main, target: {type: AverageValue, averageValue: 50m}}}]
      behavior: {scaleUp: {policies: [{type: Pods, value: 1, periodSeconds: 60}]}}
- advance: 10m
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    spec: {replicas: 1}
- advance: 1m
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    spec: {replicas: 2}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web, namespace: default}
    status:
      conditions:
      - {type: AbleToScale}
      - {type: ScalingActive}
      - {type: ScalingLimited, reason: ScaleUpLimit}
- advance: 1m
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: default}
    spec: {replicas: 3}
