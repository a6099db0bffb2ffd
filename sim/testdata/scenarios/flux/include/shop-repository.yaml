apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: The GitRepository default/shop, for a repository that has a commit, and pods that are slow or fail.
with: [flux]
steps:
- apply: |
    # The images named failing, slow and stuck do as they say.
    {apiVersion: gitopsim.dev/v1alpha1, kind: PodBehavior, metadata: {name: failing}, spec: {image: failing, exitCode: 1}}
    ---
    {apiVersion: gitopsim.dev/v1alpha1, kind: PodBehavior, metadata: {name: slow}, spec: {image: slow, readyAfter: 42s, runFor: 42s}}
    ---
    {apiVersion: gitopsim.dev/v1alpha1, kind: PodBehavior, metadata: {name: stuck}, spec: {image: stuck, neverReady: true}}
    ---
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    spec:
      interval: 1h
      url: https://git.example.com/shop.git
      ref: {branch: main}
- advance: 2s
