apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: CI files and images are left out of an artifact until there is an ignore rule. Git's own files are always left out.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    files:
      app/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
      app/.github/ci.yaml: "not: a manifest"
      app/.circleci/config.yml: "not: a manifest"
      app/.travis.yml: "not: a manifest"
      app/.gitlab-ci.yml: "not: a manifest"
      app/appveyor.yml: "not: a manifest"
      app/.drone.yml: "not: a manifest"
      app/cloudbuild.yaml: "not: a manifest"
      app/codeship-services.yml: "not: a manifest"
      app/codeship-steps.yml: "not: a manifest"
      app/.goreleaser.yml: "not: a manifest"
      app/.sops.yaml: "not: a manifest"
      app/.flux.yaml: "not: a manifest"
      image/kustomization.yaml: "configMapGenerator: [{name: logo, files: [logo.png]}]"
      image/logo.png: a picture
      git/kustomization.yaml: "configMapGenerator: [{name: rules, files: [.gitignore]}]"
      git/.gitignore: "*.tmp"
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
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: image}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: image
      targetNamespace: default
      prune: true
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: git}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: git
      targetNamespace: default
      prune: true
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions: {contains: [{type: Ready, status: "True"}]}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: image}
    status:
      conditions: {contains: [{type: Ready, reason: BuildFailed, message: "...logo.png: no such file or directory"}]}
# A commit of ignored files is a new revision with the same content, so it has no Event.
- never:
  - {apiVersion: v1, kind: Event, metadata: {namespace: default}, involvedObject: {kind: GitRepository, name: shop}, reason: NewArtifact, message: "...'Redraw'"}
- commit: {repo: "https://git.example.com/shop.git", files: {image/logo.png: another picture}, message: Redraw, notify: true}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      history: [{totalReconciliations: 2}]
- patch: {resource: gitrepository/shop, merge: {spec: {ignore: "*.md"}}}
- commit: {repo: "https://git.example.com/shop.git", files: {README.md: The shop.}}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions: {contains: [{type: Ready, reason: BuildFailed, message: "...: missing Resource metadata"}]}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: image}
    status:
      conditions: {contains: [{type: Ready, status: "True"}]}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: git}
    status:
      conditions: {contains: [{type: Ready, reason: BuildFailed, message: "....gitignore: no such file or directory"}]}
