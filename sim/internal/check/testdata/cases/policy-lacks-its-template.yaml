description: A constraint whose template is not in git cannot judge the edits that it matches.
origin: https://git.example.com/acme/policies.git
exit: 3
findings: [its ConstraintTemplate is not in the cluster]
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
    apiVersion: constraints.gatekeeper.sh/v1beta1
    kind: NeedsOwner
    metadata: {name: owner}
    spec: {enforcementAction: deny, match: {kinds: [{kinds: [Deployment]}], namespaces: [default]}}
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
