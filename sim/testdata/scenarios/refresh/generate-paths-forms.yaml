apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: manifest-generate-paths takes relative paths, absolute paths and globs. A commit outside them is not rendered until the cache expires, even if it is broken.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/kustomization.yaml: |
        resources: [../base]
      base/kustomization.yaml: |
        resources: [a.yaml, b.yaml]
      base/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {v: '1'}}
      base/b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}, data: {v: '1'}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: shop
      namespace: argocd
      annotations: {argocd.argoproj.io/manifest-generate-paths: '. ; /base/a.*;../docs'}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: app}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {prune: true}, retry: {limit: 0}}
- advance: 10s
- commit:
    repo: https://git.example.com/shop.git
    files:
      base/b.yaml: |
        - [
- refresh: {app: shop}
- advance: 10s
- commit:
    repo: https://git.example.com/shop.git
    files:
      base/b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}, data: {v: '2'}}
- refresh: {app: shop}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, conditions: null}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}, data: {v: '1'}}
# A change inside the paths brings the earlier changes with it.
- commit:
    repo: https://git.example.com/shop.git
    files:
      base/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {v: '2'}}
- refresh: {app: shop}
- advance: 10s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {v: '2'}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}, data: {v: '2'}}
- commit:
    repo: https://git.example.com/shop.git
    files:
      base/b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}, data: {v: '3'}}
      docs/new/page.md: |
        text
- refresh: {app: shop}
- advance: 10s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}, data: {v: '3'}}
- commit:
    repo: https://git.example.com/shop.git
    files:
      base/b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}, data: {v: '4'}}
- refresh: {app: shop}
- advance: 10s
- advance: 23h
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, conditions: null}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}, data: {v: '3'}}
- advance: 2h
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}, data: {v: '4'}}
