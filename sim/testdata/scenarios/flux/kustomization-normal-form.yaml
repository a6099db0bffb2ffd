apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A manifest is sent with data for stringData and without its status. A pass that finds nothing changed applies nothing.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/secret.yaml: |
        {apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {kept: a, dropped: b}}
      app/service.yaml: |
        apiVersion: v1
        kind: Service
        metadata: {name: web}
        spec: {ports: [{port: 80}]}
        status: {loadBalancer: not even an object}
      app/db.yaml: |
        apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: db}
        spec:
          selector: {matchLabels: {app: db}}
          template:
            metadata: {labels: {app: db}}
            spec: {containers: [{name: main, image: db, ports: [{containerPort: 5432}], resources: {requests: {cpu: 0.5, memory: 1024Mi}}}]}
          volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
- include: include/shop-repository.yaml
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
- advance: 10s
- never:
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {kind: Kustomization, name: app}, message: ...Service/default/web configured...}
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {kind: Kustomization, name: app}, message: ...StatefulSet/default/db configured...}
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {kind: Kustomization, name: app}, message: ...unchanged...}
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {kind: Kustomization, name: app}, reason: Progressing, count: '>1'}
- reconcile: {resource: kustomization/app}
- advance: 2s
# Flux owns the keys in data, so one that leaves stringData is removed.
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/secret.yaml: |
        {apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {kept: a}}
- advance: 2s
- expect:
  - {apiVersion: v1, kind: Secret, metadata: {name: keys}, data: {kept: YQ==, dropped: null}}
  - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80, protocol: TCP}]}}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    involvedObject: {kind: Kustomization, name: app}
    reason: Progressing
    message: Secret/default/keys configured
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      history: [{totalReconciliations: 1}, {totalReconciliations: 2}]
# Finalizers are not compared, so a commit that only adds one is not applied.
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/secret.yaml: |
        {apiVersion: v1, kind: Secret, metadata: {name: keys, finalizers: [example.com/keep]}, stringData: {kept: a}}
- advance: 2s
- expect:
  - {apiVersion: v1, kind: Secret, metadata: {name: keys, finalizers: null}}
