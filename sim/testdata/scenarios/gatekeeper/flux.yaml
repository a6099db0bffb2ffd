apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Flux never applies a template that is in one Kustomization with its constraint. With two it does, and then a denial fails the dry run.
with: [flux, gatekeeper]
steps:
- commit:
    repo: https://git.example.com/platform.git
    files:
      policies/templates/template.yaml: |
        apiVersion: templates.gatekeeper.sh/v1
        kind: ConstraintTemplate
        metadata: {name: noloadbalancer}
        spec:
          crd: {spec: {names: {kind: NoLoadBalancer}}}
          targets:
          - target: admission.k8s.gatekeeper.sh
            rego: |
              package noloadbalancer
              violation[{"msg": "use an Ingress"}] { input.review.object.spec.type == "LoadBalancer" }
      policies/constraints/constraint.yaml: |
        apiVersion: constraints.gatekeeper.sh/v1beta1
        kind: NoLoadBalancer
        metadata: {name: everywhere}
        spec: {match: {kinds: [{kinds: [Service]}]}}
      web/all.yaml: |
        {apiVersion: v1, kind: Service, metadata: {name: web, namespace: default}, spec: {type: LoadBalancer, ports: [{port: 80}]}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}}
- apply: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: platform, namespace: flux-system}
    spec: {interval: 1m, url: "https://git.example.com/platform.git", ref: {branch: main}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: policies, namespace: flux-system}
    spec: {interval: 1m, prune: true, path: ./policies, sourceRef: {kind: GitRepository, name: platform}}
- advance: 5m
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: policies, namespace: flux-system}
    status: {conditions: {contains: [{type: Ready, status: "False", message: '...no matches for kind "NoLoadBalancer"...'}]}}
- absent:
  - {apiVersion: templates.gatekeeper.sh/v1, kind: ConstraintTemplate, metadata: {name: noloadbalancer}}
- apply: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: templates, namespace: flux-system}
    spec: {interval: 1m, prune: true, path: ./policies/templates, sourceRef: {kind: GitRepository, name: platform}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: policies, namespace: flux-system}
    spec: {interval: 1m, prune: true, path: ./policies/constraints, sourceRef: {kind: GitRepository, name: platform}, dependsOn: [{name: templates}]}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: web, namespace: flux-system}
    spec: {interval: 1m, prune: true, path: ./web, sourceRef: {kind: GitRepository, name: platform}, dependsOn: [{name: policies}]}
- advance: 3m
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: policies, namespace: flux-system}
    status: {conditions: {contains: [{type: Ready, status: "True"}]}}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: web, namespace: flux-system}
    status:
      conditions:
        contains:
        - type: Ready
          status: "False"
          message: 'Service/default/web dry-run failed (Forbidden): admission webhook "validation.gatekeeper.sh" denied the request: [everywhere] use an Ingress...'
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
