apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A claim whose name only ends like a StatefulSet's is its child too, and is pruned once the StatefulSet is gone.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      db.yaml: |
        apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: db}
        spec:
          selector: {matchLabels: {app: db}}
          template:
            metadata: {labels: {app: db}}
            spec: {containers: [{name: main, image: 'db:1'}]}
          volumeClaimTemplates:
          - metadata: {name: data}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {v: '1'}}
      old.yaml: |
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: old-data-db-7}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
      copy.yaml: |
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data-db-copy}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {prune: true}, retry: {limit: 0}}
- advance: 20s
- commit:
    repo: https://git.example.com/shop.git
    files:
      old.yaml: null
      copy.yaml: null
- refresh: {app: shop}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, conditions: null}
  - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: old-data-db-7, namespace: default}}
- absent:
  - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-db-copy, namespace: default}}
- commit:
    repo: https://git.example.com/shop.git
    files:
      db.yaml: null
- refresh: {app: shop}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      resources:
      - {kind: ConfigMap}
      - {kind: PersistentVolumeClaim, name: old-data-db-7, requiresPruning: true}
- sync: {app: shop, prune: true}
- advance: 10s
- absent:
  - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: old-data-db-7, namespace: default}}
- expect:
  - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-db-0, namespace: default}}
