description: Policies are evaluated although the engine's chart cannot be fetched, but its own settings are not known.
origin: https://git.example.com/acme/policies.git
exit: 1
verdicts: {gatekeeper: unknown, web: refused, policies: unknown}
findings: [it has no owner, the settings of Gatekeeper are not known]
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
    spec: {enforcementAction: deny, match: {kinds: [{kinds: [Deployment]}], namespaces: [default]}}
  web/web.yaml: |
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: web
      labels:
        owner: me
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers:
          - {name: main, image: "web:1"}
  apps/gatekeeper.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: gatekeeper, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://charts.example.com", chart: gatekeeper, targetRevision: 3.23.0}
      destination: {server: "https://kubernetes.default.svc", namespace: gatekeeper-system}
      syncPolicy: {automated: {}, syncOptions: [CreateNamespace=true]}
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
          - {name: main, image: "web:1"}
  policies/legacy.yaml: |
    {apiVersion: v1, kind: Namespace, metadata: {name: legacy, labels: {admission.gatekeeper.sh/ignore: "true"}}}
