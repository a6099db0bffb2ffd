description: A workload that is older than a policy for pods runs in the base, and its next rollout does not.
origin: https://git.example.com/acme/policies.git
exit: 1
findings: [its pods are refused, NeedsOwner owner is in policies/owner.yaml]
report: {apps: [{name: policies}, {name: web, baseVerdict: degraded, findings: [{new: true}]}]}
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
  policies/template.yaml: |
    apiVersion: templates.gatekeeper.sh/v1
    kind: ConstraintTemplate
    metadata: {name: needsowner}
    spec:
      crd: {spec: {names: {kind: NeedsOwner}}}
      targets:
      - target: admission.k8s.gatekeeper.sh
        rego: |
          package needsowner
          violation[{"msg": "it has no owner"}] { not input.review.object.metadata.labels.owner }
  policies/owner.yaml: |
    apiVersion: constraints.gatekeeper.sh/v1beta1
    kind: NeedsOwner
    metadata: {name: owner}
    spec: {enforcementAction: deny, match: {kinds: [{kinds: [Pod]}], namespaces: [default]}}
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
- web/web.yaml: |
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
          - {name: main, image: "web:2"}
