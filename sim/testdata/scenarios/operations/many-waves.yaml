apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A long sync sees the objects that others create and delete between its waves.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      maps.yaml: |
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: map-1, annotations: {argocd.argoproj.io/sync-wave: '1'}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: map-2, annotations: {argocd.argoproj.io/sync-wave: '2'}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: map-3, annotations: {argocd.argoproj.io/sync-wave: '3'}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: map-4, annotations: {argocd.argoproj.io/sync-wave: '4'}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: map-5, annotations: {argocd.argoproj.io/sync-wave: '5'}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: map-6, annotations: {argocd.argoproj.io/sync-wave: '6'}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: map-7, annotations: {argocd.argoproj.io/sync-wave: '7'}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: map-8, annotations: {argocd.argoproj.io/sync-wave: '8'}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: map-9, annotations: {argocd.argoproj.io/sync-wave: '9'}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: map-10, annotations: {argocd.argoproj.io/sync-wave: '10'}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: map-11, annotations: {argocd.argoproj.io/sync-wave: '11'}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: map-12, annotations: {argocd.argoproj.io/sync-wave: '12'}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: map-13, annotations: {argocd.argoproj.io/sync-wave: '13'}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: map-14, annotations: {argocd.argoproj.io/sync-wave: '14'}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: map-15, annotations: {argocd.argoproj.io/sync-wave: '15'}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: map-16, annotations: {argocd.argoproj.io/sync-wave: '16'}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: map-17, annotations: {argocd.argoproj.io/sync-wave: '17'}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: map-18, annotations: {argocd.argoproj.io/sync-wave: '18'}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: map-19, annotations: {argocd.argoproj.io/sync-wave: '19'}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: map-20, annotations: {argocd.argoproj.io/sync-wave: '20'}}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}}
- advance: 11s
- delete: {resource: configmap/map-1, namespace: default}
- advance: 4s
- create: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: stray
      namespace: default
      annotations:
        argocd.argoproj.io/tracking-id: 'shop:/ConfigMap:default/stray'
        link.argocd.argoproj.io/docs: https://docs.example.com
- advance: 1m
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      operationState: {phase: Succeeded}
      summary: {externalURLs: ['https://docs.example.com']}
      resources: {contains: [{name: map-1, status: OutOfSync}, {name: map-20, status: Synced}, {name: stray, requiresPruning: true}]}
