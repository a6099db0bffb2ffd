description: Renaming a Kustomization uninstalls its release, although the objects of that are not known.
origin: https://git.example.com/acme/shop.git
exit: 3
findings: [deletes it with its objects and creates it again, keep the name of Kustomization shop]
report: {files: [{path: clusters/prod/shop.yaml, checked: false}]}
commits:
- clusters/prod/flux-system/gotk-sync.yaml: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: flux-system, namespace: flux-system}
    spec: {interval: 1m, url: "https://git.example.com/acme/shop.git", ref: {branch: main}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: flux-system, namespace: flux-system}
    spec: {interval: 10m, path: clusters/prod, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
  clusters/prod/shop.yaml: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: shop, namespace: flux-system}
    spec: {interval: 10m, path: shop, prune: true, sourceRef: {kind: GitRepository, name: flux-system}, targetNamespace: default}
  shop/db.yaml: |
    {apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts}, spec: {interval: 1h, url: "https://charts.example.com"}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: db}
    spec: {interval: 10m, chart: {spec: {chart: db, sourceRef: {kind: HelmRepository, name: charts}}}}
- clusters/prod/shop.yaml: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: store, namespace: flux-system}
    spec: {interval: 10m, path: shop, prune: true, sourceRef: {kind: GitRepository, name: flux-system}, targetNamespace: default}
