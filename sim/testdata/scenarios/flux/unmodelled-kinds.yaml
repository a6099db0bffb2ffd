apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: Notifications and image automation are accepted. Nothing waits for them, and their conditions say that they do nothing.
with: [flux]
steps:
- apply: |
    apiVersion: image.toolkit.fluxcd.io/v1
    kind: ImageRepository
    metadata: {name: web}
    spec: {image: registry.example.com/web, interval: 5m}
    ---
    apiVersion: notification.toolkit.fluxcd.io/v1beta3
    kind: Provider
    metadata: {name: chat}
    spec: {type: slack}
- advance: 2s
- expect:
  - apiVersion: image.toolkit.fluxcd.io/v1
    kind: ImageRepository
    metadata: {name: web}
    status: {observedGeneration: 1, conditions: [{type: Ready, status: "True", reason: NotModelled}]}
  - {apiVersion: notification.toolkit.fluxcd.io/v1beta3, kind: Provider, metadata: {name: chat, finalizers: null}, status: null}
- delete: {resource: imagerepository/web}
- advance: 1s
- absent:
  - {apiVersion: image.toolkit.fluxcd.io/v1, kind: ImageRepository, metadata: {name: web}}
