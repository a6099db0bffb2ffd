apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: >-
  An aggregated API is available while its Service has a ready pod.
steps:
- apply: |
    apiVersion: apiregistration.k8s.io/v1
    kind: APIService
    metadata: {name: v1.example.com}
    spec: {group: example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: default, name: api}}
- settle: 30m
- expect:
  - apiVersion: apiregistration.k8s.io/v1
    kind: APIService
    metadata: {name: v1.example.com}
    status: {conditions: [{type: Available, status: "False", reason: ServiceNotFound}]}
- apply: |
    apiVersion: v1
    kind: Service
    metadata: {name: api}
    spec: {selector: {app: api}, ports: [{port: 443}]}
- settle: 30m
- expect:
  - apiVersion: apiregistration.k8s.io/v1
    kind: APIService
    metadata: {name: v1.example.com}
    status: {conditions: [{type: Available, status: "False", reason: MissingEndpoints}]}
- apply: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: api}
    spec:
      replicas: 1
      selector: {matchLabels: {app: api}}
      template:
        metadata: {labels: {app: api}}
        spec:
          containers: [{name: main, image: app}]
- settle: 30m
- expect:
  - apiVersion: apiregistration.k8s.io/v1
    kind: APIService
    metadata: {name: v1.example.com}
    status: {conditions: [{type: Available, status: "True", reason: Passed}]}
