apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: What the server defaults, allocates and rewrites in everyday kinds is no drift in any mode.
profile: stock
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app.yaml: |
        apiVersion: v1
        kind: Service
        metadata: {name: web, annotations: {}}
        spec: {type: NodePort, selector: {app: web}, ports: [{port: 80}]}
        ---
        apiVersion: v1
        kind: ServiceAccount
        metadata: {name: web, creationTimestamp: null}
        ---
        apiVersion: v1
        kind: Secret
        metadata: {name: login}
        stringData: {user: demo, empty: ""}
        ---
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          strategy: {type: RollingUpdate}
          template:
            metadata: {labels: {app: web}}
            spec:
              serviceAccountName: web
              securityContext: {}
              volumes: [{name: login, secret: {secretName: login}}]
              containers:
              - name: main
                image: web:1
                resources: {requests: {cpu: 0.1, memory: 1024Mi}}
                readinessProbe: {httpGet: {port: 80}, initialDelaySeconds: 0}
                env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
        ---
        apiVersion: autoscaling/v1
        kind: HorizontalPodAutoscaler
        metadata: {name: web}
        spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
        ---
        apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata: {name: web}
        spec: {podSelector: {}, ingress: [{ports: [{port: 80}]}]}
        ---
        apiVersion: batch/v1
        kind: Job
        metadata: {name: seed}
        spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "seed:1"}]}}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/shop.git", path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}}
- advance: 20s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/shop.git", path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, syncOptions: [ServerSideApply=true]}
- refresh: {app: shop}
- advance: 20s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
- sync: {app: shop}
- advance: 20s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
      operationState: {phase: Succeeded}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd, annotations: {argocd.argoproj.io/compare-options: ServerSideDiff=true}}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/shop.git", path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {}, syncOptions: [ServerSideApply=true]}
- refresh: {app: shop}
- advance: 20s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status:
      sync: {status: Synced}
