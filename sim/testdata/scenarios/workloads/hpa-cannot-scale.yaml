apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: An HPA that cannot scale reports why.
steps:
- apply: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: bare, namespace: default}
    spec:
      selector: {matchLabels: {app: bare}}
      template:
        metadata: {labels: {app: bare}}
        spec:
          containers: [{name: main, image: "web:1"}]
    ---
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: bare, namespace: default}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: bare}
      maxReplicas: 6
      metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]
    ---
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: lost, namespace: default}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: lost}
      maxReplicas: 6
      metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: zero, namespace: default}
    spec:
      replicas: 0
      selector: {matchLabels: {app: zero}}
      template:
        metadata: {labels: {app: zero}}
        spec:
          containers: [{name: main, image: "web:1"}]
    ---
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: zero, namespace: default}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: zero}
      maxReplicas: 6
      metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: custom, namespace: default}
    spec:
      selector: {matchLabels: {app: custom}}
      template:
        metadata: {labels: {app: custom}}
        spec:
          containers: [{name: main, image: "web:1"}]
    ---
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: custom, namespace: default}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: custom}
      maxReplicas: 6
      metrics: [{type: Pods, pods: {metric: {name: qps}, target: {type: AverageValue, averageValue: '5'}}}]
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: twice, namespace: default}
    spec:
      selector: {matchLabels: {app: twice}}
      template:
        metadata: {labels: {app: twice}}
        spec:
          containers: [{name: main, image: "web:1", resources: {requests: {cpu: 100m}}}]
    ---
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: twice, namespace: default}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: twice}
      maxReplicas: 6
      metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]
    ---
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: rival, namespace: default}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: twice}
      maxReplicas: 6
      metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]
- advance: 20s
- expect:
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: bare, namespace: default}
    status:
      conditions:
      - {type: AbleToScale, status: 'True'}
      - {type: ScalingActive, status: 'False', reason: FailedGetResourceMetric, message: 'the HPA was unable to compute the replica count: failed to get cpu utilization: missing request for cpu in container main of Pod bare-...'}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: lost, namespace: default}
    status:
      conditions:
      - {type: AbleToScale, status: 'False', reason: FailedGetScale, message: '...deployments/scale.apps "lost" not found'}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: zero, namespace: default}
    status:
      conditions:
      - {type: AbleToScale, status: 'True'}
      - {type: ScalingActive, status: 'False', reason: ScalingDisabled, message: 'scaling is disabled since the replica count of the target is zero'}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: custom, namespace: default}
    status:
      conditions:
      - {type: AbleToScale, status: 'True'}
      - {type: ScalingActive, status: 'False', reason: FailedGetPodsMetric, message: '...no custom metrics API (custom.metrics.k8s.io) registered'}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: rival, namespace: default}
    status:
      conditions:
      - {type: AbleToScale, status: 'True'}
      - {type: ScalingActive, status: 'False', reason: AmbiguousSelector, message: 'pods by selector app=twice are controlled by ...'}
