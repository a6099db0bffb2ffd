apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: The installation has what flux check looks for, which is healthy Deployments and CRDs with a label and a stored version.
with: [flux]
steps:
- advance: 5s
- expect:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: source-controller, namespace: flux-system, labels: {app.kubernetes.io/part-of: flux}}, status: {availableReplicas: 1}}
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: kustomize-controller, namespace: flux-system, labels: {app.kubernetes.io/part-of: flux}}, status: {availableReplicas: 1}}
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: helm-controller, namespace: flux-system, labels: {app.kubernetes.io/part-of: flux}}, status: {availableReplicas: 1}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata:
      name: gitrepositories.source.toolkit.fluxcd.io
      labels: {app.kubernetes.io/part-of: flux, app.kubernetes.io/version: v2.9.0}
    status: {storedVersions: [v1]}
