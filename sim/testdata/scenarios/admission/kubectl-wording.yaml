apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A refused step reads as it does through the real kubectl.
profile: stock
steps:
- apply: '{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}}'
  fails: 'Error from server (NotFound): error when creating "STDIN": namespaces "shop" not found'
- apply: '{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}'
  fails: 'error: resource mapping not found for name: "w" namespace: "" from "STDIN": no matches for kind "Widget" ...'
- apply: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: Bad}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: a, namespace: shop}
  fails: |-
    Error from server (Invalid): error when creating "STDIN": ConfigMap "Bad" is invalid: metadata.name: ...
    Error from server (NotFound): error when creating "STDIN": namespaces "shop" not found
- scale: {resource: deployment/web, replicas: 2}
  fails: 'error: no objects passed to scale deployments.apps "web" not found'
- patch: {resource: appproject/default, namespace: argocd, strategic: {spec: {description: all}}}
  fails: 'error: application/strategic-merge-patch+json is not supported by argoproj.io/v1alpha1, Kind=AppProject: the body ...'
