description: With Flux, Kyverno lets an existing violator be updated, so enforcing a policy shows in the workload's next pod.
origin: https://git.example.com/acme/policies.git
exit: 1
report: {apps: [{name: flux-system}, {name: policies}, {name: web, verdict: degraded, findings: [{rule: policy-refuses-pods, new: true}]}]}
commits:
- clusters/prod/all.yaml: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: flux-system, namespace: flux-system}
    spec: {interval: 1m, url: "https://git.example.com/acme/policies.git", ref: {branch: main}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: policies, namespace: flux-system}
    spec: {interval: 10m, prune: true, path: ./policies, sourceRef: {kind: GitRepository, name: flux-system}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: web, namespace: flux-system}
    spec: {interval: 10m, prune: true, path: ./web, sourceRef: {kind: GitRepository, name: flux-system}, targetNamespace: default}
  policies/owner.yaml: |
    apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: owner}
    spec:
      rules:
      - name: labelled
        match: {any: [{resources: {kinds: [Pod], namespaces: [default]}}]}
        validate: {failureAction: Audit, message: it has no owner, pattern: {metadata: {labels: {owner: "?*"}}}}
  web/web.yaml: |
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: web
      labels:
        team: web
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers:
          - {name: main, image: "web:1"}
- policies/owner.yaml: |
    apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: owner}
    spec:
      rules:
      - name: labelled
        match: {any: [{resources: {kinds: [Pod], namespaces: [default]}}]}
        validate: {failureAction: Enforce, message: it has no owner, pattern: {metadata: {labels: {owner: "?*"}}}}
