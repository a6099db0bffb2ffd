description: A new mutator would make the next pod need a ConfigMap that is not there.
origin: https://git.example.com/acme/policies.git
exit: 1
rules: [missing-dependency]
findings: [need ConfigMap default/proxy]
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
    spec: {enforcementAction: dryrun, match: {kinds: [{kinds: [Deployment]}], namespaces: [default]}}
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
- policies/mutator.yaml: |
    apiVersion: mutations.gatekeeper.sh/v1
    kind: Assign
    metadata: {name: change}
    spec:
      applyTo: [{groups: [""], versions: [v1], kinds: [Pod]}]
      location: "spec.containers[name: *].envFrom"
      parameters: {assign: {value: [{configMapRef: {name: proxy}}]}}
