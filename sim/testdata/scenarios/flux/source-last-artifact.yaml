apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A source that fails after an edit keeps its artifact. Kustomizations and HelmReleases go on using it.
with: [flux]
steps:
- include: include/shop-chart.yaml
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
- include: include/shop-repository.yaml
- patch: {resource: gitrepository/shop, merge: {spec: {ref: {branch: absent}}}}
- patch: {resource: gitrepository/charts, merge: {spec: {ref: {branch: absent}}}}
- advance: 2s
- apply: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: app
      targetNamespace: default
      prune: true
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    spec:
      interval: 10m
      chart: {spec: {chart: ./shop, sourceRef: {kind: GitRepository, name: charts}}}
- advance: 5s
- expect:
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    status:
      conditions:
      - {type: Reconciling, reason: ProgressingWithRetry, message: "processing object: new generation 1 -> 2"}
      - {type: Ready, status: "False", reason: GitOperationFailed}
      - {type: FetchFailed, status: "True", reason: GitOperationFailed}
      - {type: ArtifactInStorage, status: "True"}
      observedGeneration: 1
      artifact: {revision: "main@sha1:..."}
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {kind: GitRepository, name: shop}, type: Warning, reason: GitOperationFailed}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions: {contains: [{type: Ready, status: "True"}]}
      lastAppliedRevision: main@sha1:...
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: web}
    status:
      conditions: {contains: [{type: Ready, status: "True"}]}
# The backoff finds the branch long before the interval would.
- commit: {repo: "https://git.example.com/shop.git", branch: absent, files: {a.txt: one}}
- advance: 10s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      lastAppliedRevision: absent@sha1:...
