description: In a HelmRelease, a denial is placed at the edited line of the object, and names the file of the policy.
origin: https://git.example.com/acme/policies.git
exit: 1
verdicts: {web: refused, policies: converges}
rules: [apply]
findings: ["(NeedsOwner owner is in policies/owner.yaml:1)", '"file":"web/templates/web.yaml","line":6']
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
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web, namespace: flux-system}
    spec:
      interval: 10m
      targetNamespace: default
      chart: {spec: {chart: ./web, reconcileStrategy: Revision, sourceRef: {kind: GitRepository, name: flux-system}}}
  web/Chart.yaml: |
    {apiVersion: v2, name: web, version: 1.0.0}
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
  web/templates/web.yaml: |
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
- web/templates/web.yaml: |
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
