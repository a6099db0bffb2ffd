apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Substitution has bash's defaults, case changes, slices and replacements. Only the exact value disabled opts out of it.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/a.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings}
        data:
          default: ${UNSET:-north} ${EMPTY:-south} ${UNSET:=${HOST}}
          case: ${HOST^} ${HOST^^} ${TEAM,} ${TEAM,,}
          slice: ${HOST:5} ${HOST:0:4} ${#HOST}
          replace: ${HOST/./-} ${HOST//./-} ${HOST#*.} ${HOST%%.*}
          lines: ${LINES}
      app/b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: labelled, labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}}, data: {team: "${TEAM}"}}
      app/c.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: capital, annotations: {kustomize.toolkit.fluxcd.io/substitute: Disabled}}, data: {team: "${TEAM}"}}
      app/.hidden/d.yml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: hidden}}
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
      postBuild: {substitute: {HOST: shop.example.com, TEAM: OPS, EMPTY: "", LINES: "one\ntwo\n"}}
- advance: 2s
- expect:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings}
    data:
      default: north south shop.example.com
      case: Shop.example.com SHOP.EXAMPLE.COM oPS ops
      slice: example.com shop 16
      replace: shop-example.com shop-example-com example.com shop
      lines: onetwo
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: labelled}, data: {team: "${TEAM}"}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: capital}, data: {team: OPS}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: hidden}}
