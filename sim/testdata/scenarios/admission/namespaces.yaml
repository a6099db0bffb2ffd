apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Nothing new enters a namespace that is missing or terminating.
steps:
- apply: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}}
  fails: '...namespaces "shop" not found'
- apply: |
    apiVersion: v1
    kind: Namespace
    metadata: {name: shop}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: held, namespace: shop, finalizers: [example.com/hold]}
- delete: {resource: namespace/shop}
- apply: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}}
  fails: '...configmaps "a" is forbidden: unable to create new content in namespace shop because it is being terminated'
- patch: {resource: configmap/held, namespace: shop, merge: {metadata: {finalizers: null}}}
- delete: {resource: namespace/default}
  fails: '...namespaces "default" is forbidden: this namespace may not be deleted'
