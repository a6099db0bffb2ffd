apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Polls reuse a server-side diff, so a new policy shows only once a refresh is asked for.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files: {settings.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: red}}'}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: shop
      namespace: argocd
      annotations: {argocd.argoproj.io/compare-options: ServerSideDiff=true}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}}
- advance: 10s
- apply: |
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: frozen}
    spec:
      matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}]}
      validations: [{expression: "false", message: all is frozen}]
    ---
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: frozen}
    spec: {policyName: frozen, validationActions: [Deny]}
- advance: 10m
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, conditions: null}
- refresh: {app: shop}
- advance: 1s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Unknown}, conditions: [{type: ComparisonError, message: ...all is frozen...}]}
