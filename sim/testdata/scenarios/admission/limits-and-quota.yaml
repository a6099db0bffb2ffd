apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A LimitRange fills in what a quota needs, and a burst cannot outrun the quota.
steps:
- apply: |
    apiVersion: v1
    kind: ResourceQuota
    metadata: {name: small}
    spec: {hard: {requests.cpu: 250m, count/deployments.apps: "0"}}
- advance: 2s
- apply: |
    {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: main, image: web}]}}
  fails: '...pods "a" is forbidden: failed quota: small: must specify requests.cpu for: main'
- apply: |
    apiVersion: v1
    kind: LimitRange
    metadata: {name: modest}
    spec:
      limits: [{type: Container, defaultRequest: {cpu: 100m}, max: {cpu: "1", memory: 1Gi}}]
- apply: |
    apiVersion: v1
    kind: Pod
    metadata: {name: a}
    spec: {containers: [{name: main, image: web, resources: {limits: {cpu: "2", memory: 2Gi}}}]}
  fails: '...[maximum cpu usage per Container is 1, but limit is 2, maximum memory usage per Container is 1Gi, but limit is 2Gi]'
- apply: |
    {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: main, image: web}]}}
- apply: |
    {apiVersion: v1, kind: Pod, metadata: {name: b}, spec: {containers: [{name: main, image: web}]}}
- apply: |
    {apiVersion: v1, kind: Pod, metadata: {name: c}, spec: {containers: [{name: main, image: web}]}}
  fails: '...exceeded quota: small, requested: requests.cpu=100m, used: requests.cpu=200m, limited: requests.cpu=250m'
- apply: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web}]}}
  fails: '...exceeded quota: small, requested: count/deployments.apps=1...'
- delete: {resource: pod/a, namespace: default}
- advance: 5s
- apply: |
    {apiVersion: v1, kind: Pod, metadata: {name: c}, spec: {containers: [{name: main, image: web}]}}
- expect:
  - {apiVersion: v1, kind: ResourceQuota, metadata: {name: small, namespace: default}, status: {used: {requests.cpu: 200m}}}
