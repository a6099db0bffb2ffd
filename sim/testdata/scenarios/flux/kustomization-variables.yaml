apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: The strategy Always, optional and watched sources, newlines, and a name that is not valid.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {zone: "${ZONE:=north}", price: "$5 or $$6"}}
- apply: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    spec: {interval: 1h, url: "https://git.example.com/shop.git", ref: {branch: main}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: app
      prune: true
      postBuild:
        substituteStrategy: Always
        substituteFrom: [{kind: ConfigMap, name: vars, optional: true}]
- advance: 5s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {zone: north, price: "$5 or $6"}}
- apply: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: vars, namespace: default}, data: {ZONE: "so\nuth\n"}}
- advance: 5s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {zone: north}}
- patch: {resource: configmap/vars, merge: {metadata: {labels: {reconcile.fluxcd.io/watch: Enabled}}}}
- advance: 2s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {zone: south}}
- patch: {resource: configmap/vars, merge: {data: {ZONE: "a: b: c"}}}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'False', reason: BuildFailed, message: "post build failed for 'ConfigMap.v1.[noGrp]/settings': envsubst error: YAMLToJSON: yaml: line ..."}
- patch: {resource: configmap/vars, merge: {data: {ZONE: east, my-zone: west}}}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'False', reason: BuildFailed, message: "post build failed for 'ConfigMap.v1.[noGrp]/settings': envsubst error: 'my-zone' var name is invalid, must match '^[_[:alpha:]][_[:alpha:][:digit:]]*$'"}
