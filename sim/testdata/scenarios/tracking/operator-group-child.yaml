apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A ClusterServiceVersion that names an OperatorGroup is its child, so it is not pruned.
profile: stock
steps:
- apply: |
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: clusterserviceversions.operators.coreos.com}
    spec:
      group: operators.coreos.com
      scope: Namespaced
      names: {kind: ClusterServiceVersion, plural: clusterserviceversions}
      versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
- commit:
    repo: https://git.example.com/shop.git
    files:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {v: '1'}}
      alone.yaml: |
        {apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, metadata: {name: alone, namespace: default}}
      member.yaml: |
        {apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, metadata: {name: member, annotations: {olm.operatorGroup: global}, namespace: default}}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/shop.git', path: .}
      destination: {name: in-cluster, namespace: default}
      syncPolicy: {automated: {prune: true}, retry: {limit: 0}}
- advance: 10s
- commit:
    repo: https://git.example.com/shop.git
    files:
      alone.yaml: null
      member.yaml: null
- refresh: {app: shop}
- advance: 10s
- expect:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    status: {sync: {status: Synced}, conditions: null}
  - {apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, metadata: {name: member, namespace: default}}
- absent:
  - {apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, metadata: {name: alone, namespace: default}}
