apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Argo CD syncs a Policy in an earlier wave, waits for it to be ready, and is then refused a Deployment that violates it.
with: [kyverno]
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      policy.yaml: |
        apiVersion: kyverno.io/v1
        kind: Policy
        metadata: {name: pinned-images, annotations: {argocd.argoproj.io/sync-wave: "-1"}}
        spec:
          rules:
          - name: no-latest
            match: {any: [{resources: {kinds: [Pod]}}]}
            validate:
              failureAction: Enforce
              message: The tag latest is not allowed
              pattern: {spec: {containers: [{image: "!*:latest"}]}}
      web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: main, image: "web:latest"}]}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/shop.git", path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 30s
- absent:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}
- expect:
  - apiVersion: kyverno.io/v1
    kind: Policy
    metadata: {name: pinned-images}
    status:
      conditions: [{type: Ready, status: "True", reason: Succeeded, message: Ready}]
      rulecount: {validate: 1}
      autogen: {rules: [{name: autogen-no-latest}, {name: autogen-cronjob-no-latest}]}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      operationState:
        phase: Failed
        message: '...admission webhook "validate.kyverno.svc-fail" denied the request: ...resource Deployment/default/web was blocked...The tag latest is not allowed...'
      resources: {contains: [{kind: Policy, status: Synced}]}

# An exception lets the same commit through.
- apply: |
    apiVersion: kyverno.io/v2
    kind: PolicyException
    metadata: {name: web}
    spec:
      exceptions: [{policyName: default/pinned-images, ruleNames: ["*no-latest"]}]
      match: {any: [{resources: {kinds: [Deployment, Pod], names: ["web*"]}}]}
- sync: {app: shop}
- advance: 30s
- expect:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}, status: {sync: {status: Synced}, health: {status: Healthy}}}
