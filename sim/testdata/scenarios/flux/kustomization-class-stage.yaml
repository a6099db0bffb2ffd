apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: The last stage waits until every object whose kind ends in Class is healthy. Of several refusals, only one is reported.
with: [flux]
steps:
- apply: |
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: widgetclasses.example.com}
    spec:
      group: example.com
      scope: Cluster
      names: {kind: WidgetClass, plural: widgetclasses}
      versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
    ---
    {apiVersion: example.com/v1, kind: WidgetClass, metadata: {name: large}, status: {conditions: [{type: Ready, status: "False"}]}}
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/class.yaml: |
        {apiVersion: example.com/v1, kind: WidgetClass, metadata: {name: large, labels: {kustomize.toolkit.fluxcd.io/ssa: Merge}}}
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
      refused/services.yaml: |
        {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 70000}]}}
        ---
        {apiVersion: v1, kind: Service, metadata: {name: b}, spec: {ports: [{port: 70000}]}}
- include: include/shop-repository.yaml
- apply: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: app
      targetNamespace: default
      prune: true
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: refused}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: refused
      targetNamespace: default
      prune: true
- never:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: refused}
    status:
      conditions: [{type: Ready, message: "...dry-run failed...dry-run failed..."}]
- advance: 20s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: refused}
    status:
      conditions: {contains: [{type: Ready, message: "Service/default/... dry-run failed (Invalid): ..."}]}
- absent:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
- patch: {resource: widgetclass/large, manager: operator, merge: {status: {conditions: [{type: Ready, status: "True"}]}}}
- advance: 2s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
