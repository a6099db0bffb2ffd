apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: The spec's prefix, suffix and image entries replace those of kustomization.yaml. Its patches and components come after that file's own.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/kustomization.yaml: |
        resources: [web.yaml, settings.yaml]
        namespace: elsewhere
        namePrefix: own-
        nameSuffix: -own
        images: [{name: web, newName: mirror/web, newTag: "1"}]
        components: [../first]
        patches: [{target: {kind: ConfigMap}, patch: "- {op: add, path: /data, value: {colour: green, size: small}}"}]
      app/web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: main, image: "web"}]}
      app/settings.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
      first/kustomization.yaml: "{kind: Component, commonAnnotations: {first: here, last: first}}"
      second/kustomization.yaml: "{kind: Component, commonAnnotations: {last: second}}"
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
      namePrefix: eu-
      nameSuffix: -live
      images: [{name: web, newTag: "2"}]
      components: [../second]
      patches: [{target: {kind: ConfigMap}, patch: "- {op: replace, path: /data/colour, value: red}"}]
      commonMetadata: {labels: {team: shop}, annotations: {last: common}}
- advance: 2s
- expect:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: eu-settings-live, annotations: {first: here}}, data: {colour: red, size: small}}
  # commonMetadata is set last, and does not reach the pod template.
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: eu-web-live, labels: {team: shop}, annotations: {last: common}}
    spec:
      template:
        metadata: {labels: {team: null}, annotations: {last: second}}
        spec: {containers: [{image: "web:2"}]}
