apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A parent notices each poll of its child once a Lua check reads reconciledAt, and a webhook does once it selects the child.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      child/map.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: child}}'
      parent/child.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: child, namespace: argocd}
        spec:
          project: default
          source: {repoURL: 'https://git.example.com/shop.git', path: child}
          destination: {name: in-cluster, namespace: default}
          syncPolicy: {automated: {}}
- apply: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: argocd-cm, namespace: argocd}
    data:
      resource.customizations.health.argoproj.io_Application: |
        return {status = obj.status and obj.status.health and obj.status.health.status or "Progressing"}
    ---
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: guard}
    webhooks:
    - name: guard.example.com
      admissionReviewVersions: [v1]
      sideEffects: None
      clientConfig: {service: {namespace: default, name: missing}}
      rules: [{apiGroups: [argoproj.io], apiVersions: ['*'], operations: [UPDATE], resources: ['*']}]
      namespaceSelector: {matchLabels: {guarded: 'true'}}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: parent, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: parent}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}}
- advance: 1h
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: parent, namespace: argocd}, status: {health: {status: Healthy}}}
- patch:
    resource: configmap/argocd-cm
    namespace: argocd
    merge:
      data:
        resource.customizations.health.argoproj.io_Application: |
          return {status = obj.status.reconciledAt < "2026-01-01T13:30" and "Healthy" or "Degraded"}
- advance: 29m
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: parent, namespace: argocd}, status: {health: {status: Healthy}}}
- advance: 21m
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: parent, namespace: argocd}, status: {health: {status: Degraded}}}
- patch: {resource: namespace/argocd, merge: {metadata: {labels: {guarded: 'true'}}}}
- advance: 1h
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: child, namespace: argocd}, status: {reconciledAt: '2026-01-01T13:4...'}}
