apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A constraint on pods lets a Deployment in and refuses its pods, until a mutator fixes them. An ExpansionTemplate refuses the Deployment.
with: [gatekeeper]
steps:
- include: owner-template.yaml
- apply: |
    apiVersion: constraints.gatekeeper.sh/v1beta1
    kind: NeedsLabels
    metadata: {name: owner}
    spec: {match: {kinds: [{apiGroups: [""], kinds: [Pod]}], namespaces: [default]}, parameters: {labels: [owner]}}
- apply: &web |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: main, image: "web:1"}]}
- advance: 5s
- expect:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    status: {conditions: {contains: [{type: ReplicaFailure, message: "...[owner] label owner is missing"}]}}
- apply: |
    apiVersion: expansion.gatekeeper.sh/v1alpha1
    kind: ExpansionTemplate
    metadata: {name: deployments}
    spec:
      applyTo: [{groups: [apps], versions: [v1], kinds: [Deployment]}]
      templateSource: spec.template
      generatedGVK: {version: v1, kind: Pod}
- patch: {resource: deployment/web, merge: {spec: {minReadySeconds: 1}}}
  fails: "...[owner] [Implied by deployments] label owner is missing"
- apply: |
    apiVersion: mutations.gatekeeper.sh/v1
    kind: AssignMetadata
    metadata: {name: owner}
    spec:
      match: {kinds: [{kinds: [Pod]}], namespaces: [default]}
      location: metadata.labels.owner
      parameters: {assign: {fromMetadata: {field: namespace}}}
    ---
    apiVersion: mutations.gatekeeper.sh/v1
    kind: Assign
    metadata: {name: sidecar}
    spec:
      applyTo: [{groups: [""], versions: [v1], kinds: [Pod]}]
      location: "spec.containers[name: proxy]"
      parameters:
        assign: {value: {name: proxy, image: "proxy:1"}}
        pathTests: [{subPath: "spec.containers[name: proxy]", condition: MustNotExist}]
    ---
    apiVersion: mutations.gatekeeper.sh/v1alpha1
    kind: AssignImage
    metadata: {name: mirror}
    spec:
      applyTo: [{groups: [""], versions: [v1], kinds: [Pod]}]
      location: "spec.containers[name: *].image"
      parameters: {assignDomain: mirror.example.com}
- patch: {resource: deployment/web, merge: {spec: {minReadySeconds: 1}}}
- settle: 20m

# The injected container gets its defaults, and its token volume from the second round of admission.
- expect:
  - apiVersion: v1
    kind: Pod
    metadata: {labels: {app: web, owner: default}}
    spec:
      containers:
      - {name: main, image: "mirror.example.com/web:1"}
      - {name: proxy, image: "mirror.example.com/proxy:1", terminationMessagePolicy: File, volumeMounts: [{name: kube-api-access-...}]}
    status: {phase: Running}
  - {apiVersion: mutations.gatekeeper.sh/v1, kind: Assign, metadata: {name: sidecar}, status: {byPod: {contains: [{enforced: true}]}}}
