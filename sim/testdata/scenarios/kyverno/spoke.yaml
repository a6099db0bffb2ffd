apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Each cluster has its own policy engines. A spoke gets Kyverno and Gatekeeper from their CRDs, and only its own policies judge what Argo CD deploys there.
with: [kyverno]
steps:
- apply: |
    apiVersion: v1
    kind: Secret
    metadata: {name: east, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster}}
    stringData: {name: east, server: "https://east.example.com:6443"}
    ---
    apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: no-deployments-at-home}
    spec:
      rules:
      - name: none
        match: {any: [{resources: {kinds: [Deployment], namespaces: [default]}}]}
        validate: {failureAction: Enforce, deny: {}}
- commit:
    repo: https://git.example.com/east.git
    files:
      engines/crds.yaml: |
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: clusterpolicies.kyverno.io}
        spec:
          group: kyverno.io
          scope: Cluster
          names: {kind: ClusterPolicy, plural: clusterpolicies}
          versions:
          - {name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
        ---
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: constrainttemplates.templates.gatekeeper.sh}
        spec:
          group: templates.gatekeeper.sh
          scope: Cluster
          names: {kind: ConstraintTemplate, plural: constrainttemplates}
          versions:
          - {name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
      engines/policies.yaml: |
        apiVersion: kyverno.io/v1
        kind: ClusterPolicy
        metadata: {name: east, annotations: {argocd.argoproj.io/sync-wave: "1"}}
        spec:
          rules:
          - name: no-latest
            match: {any: [{resources: {kinds: [Pod]}}]}
            validate: {failureAction: Enforce, message: The tag latest is not allowed, pattern: {spec: {containers: [{image: "!*:latest"}]}}}
        ---
        apiVersion: templates.gatekeeper.sh/v1
        kind: ConstraintTemplate
        metadata: {name: needsowner, annotations: {argocd.argoproj.io/sync-wave: "1"}}
        spec:
          crd: {spec: {names: {kind: NeedsOwner}}}
          targets:
          - target: admission.k8s.gatekeeper.sh
            rego: |
              package needsowner
              violation[{"msg": "it has no owner label"}] { not input.review.object.metadata.labels.owner }
        ---
        apiVersion: constraints.gatekeeper.sh/v1beta1
        kind: NeedsOwner
        metadata:
          name: pods
          annotations: {argocd.argoproj.io/sync-wave: "2", argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true}
        spec: {enforcementAction: dryrun, match: {kinds: [{kinds: [Pod]}], namespaces: [default]}}
      shop/web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 2
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: main, image: "web:1"}]}
      shop/cart.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: cart}
        spec:
          selector: {matchLabels: {app: cart}}
          template:
            metadata: {labels: {app: cart}}
            spec: {containers: [{name: main, image: "cart:latest"}]}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: engines, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/east.git", path: engines}
      destination: {name: east}
      syncPolicy: {automated: {}}
- advance: 30s
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/east.git", path: shop}
      destination: {name: east, namespace: default}
      syncPolicy: {automated: {}, retry: {limit: 0}}
- advance: 2m
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {operationState: {phase: Failed, message: '...resource Deployment/default/cart was blocked...The tag latest is not allowed...'}}
- expect:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, status: {availableReplicas: 2}}
  - {apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: east}, status: {conditions: [{type: Ready, status: "True"}]}}
  - {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NeedsOwner, metadata: {name: pods}, status: {totalViolations: 2}}
  cluster: east

# The spoke's policy does not reach the home cluster.
- apply: '{apiVersion: v1, kind: Pod, metadata: {name: debug}, spec: {containers: [{name: main, image: "debug:latest"}]}}'
- expect:
  - {apiVersion: v1, kind: Pod, metadata: {name: debug}}
