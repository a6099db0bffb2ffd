apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A Service's Endpoints and EndpointSlice track its pods, and are deleted with the Service.
steps:
- apply: |
    apiVersion: gitopsim.dev/v1alpha1
    kind: PodBehavior
    metadata: {name: sick}
    spec: {image: sick, neverReady: true}
    ---
    apiVersion: v1
    kind: Service
    metadata: {name: web}
    spec: {selector: {app: web}, ports: [{port: 80, targetPort: http}]}
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: a, labels: {app: web}}
    spec:
      containers: [{name: main, image: app, ports: [{name: http, containerPort: 8080}]}]
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: b, labels: {app: web}}
    spec:
      containers: [{name: main, image: sick, ports: [{name: http, containerPort: 8080}]}]
- advance: 1s
- expect:
  - apiVersion: discovery.k8s.io/v1
    kind: EndpointSlice
    metadata: {labels: {kubernetes.io/service-name: web}, namespace: default}
    endpoints: null
- settle: 30m
- expect:
  - apiVersion: v1
    kind: Endpoints
    metadata: {name: web, namespace: default}
    subsets: [{addresses: [{targetRef: {name: a}}], notReadyAddresses: [{targetRef: {name: b}}], ports: [{port: 8080}]}]
  - apiVersion: discovery.k8s.io/v1
    kind: EndpointSlice
    metadata: {labels: {kubernetes.io/service-name: web}, namespace: default}
    ports: [{port: 8080}]
    endpoints:
    - {targetRef: {name: a}, conditions: {ready: true}, zone: local-...}
    - {targetRef: {name: b}, conditions: {ready: false}}
- patch: {resource: pod/a, merge: {metadata: {labels: {app: other}}}}
- settle: 30m
- expect:
  - apiVersion: discovery.k8s.io/v1
    kind: EndpointSlice
    metadata: {labels: {kubernetes.io/service-name: web}, namespace: default}
    endpoints: [{targetRef: {name: b}}]
- delete: {resource: service/web}
- settle: 30m
- absent:
  - apiVersion: discovery.k8s.io/v1
    kind: EndpointSlice
    metadata: {labels: {kubernetes.io/service-name: web}, namespace: default}
  - apiVersion: v1
    kind: Endpoints
    metadata: {name: web, namespace: default}
