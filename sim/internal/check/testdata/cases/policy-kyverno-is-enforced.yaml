description: Kyverno lets an existing violator be updated, so enforcing a policy shows in the workload's next pod.
origin: https://git.example.com/acme/policies.git
exit: 1
report: {apps: [{name: policies}, {name: web, verdict: degraded, findings: [{rule: policy-refuses-pods, new: true}]}]}
commits:
- apps/all.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: policies, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/acme/policies.git", path: policies}
      destination: {server: "https://kubernetes.default.svc", namespace: default}
      syncPolicy: {automated: {prune: true}}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: web, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/acme/policies.git", path: web}
      destination: {server: "https://kubernetes.default.svc", namespace: default}
      syncPolicy: {automated: {prune: true}}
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
