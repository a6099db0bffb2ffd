apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: With decryption, encrypted values become placeholders, in objects of any kind, in env files and in patches.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/shop.git
    notify: true
    files:
      app/kustomization.yaml: |
        namespace: default
        resources: [secret.yaml, opted-out.yaml, web.yaml]
        patches: [{path: patch.yaml}]
        secretGenerator: [{name: env, envs: [.env], options: {disableNameSuffixHash: true}}]
      app/secret.yaml: |
        apiVersion: v1
        kind: Secret
        metadata: {name: vars}
        data:
          DOMAIN: ENC[AES256_GCM,data:c2hvcA==,iv:aXY=,tag:dGFn,type:str]
        sops:
          mac: ENC[AES256_GCM,data:bWFj,iv:aXY=,tag:dGFn,type:str]
          version: 3.9.0
      app/opted-out.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: opted-out, annotations: {kustomize.toolkit.fluxcd.io/decrypt: disabled}}
        data:
          token: ENC[AES256_GCM,data:dG9r,iv:aXY=,tag:dGFn,type:str]
        sops:
          mac: ENC[AES256_GCM,data:bWFj,iv:aXY=,tag:dGFn,type:str]
          version: 3.9.0
      app/web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: default}
        spec:
          minReadySeconds: ENC[AES256_GCM,data:Mw==,iv:aXY=,tag:dGFn,type:int]
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: main, image: "registry.test/web:1"}]}
        sops:
          mac: ENC[AES256_GCM,data:bWFj,iv:aXY=,tag:dGFn,type:str]
          version: 3.9.0
      app/patch.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: web
          namespace: default
          annotations:
            licence: ENC[AES256_GCM,data:bGlj,iv:aXY=,tag:dGFn,type:str]
        sops:
          mac: ENC[AES256_GCM,data:bWFj,iv:aXY=,tag:dGFn,type:str]
          version: 3.9.0
      app/.env: |
        TOKEN=ENC[AES256_GCM,data:dG9r,iv:aXY=,tag:dGFn,type:str]
        sops_mac=ENC[AES256_GCM,data:bWFj,iv:aXY=,tag:dGFn,type:str]
      site/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: site, namespace: default}, data: {host: "www.${DOMAIN}"}}
- apply: |
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: shop}
    spec: {interval: 1h, url: "https://git.example.com/shop.git", ref: {branch: main}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: app
      prune: true
      decryption: {provider: sops, secretRef: {name: sops-age}}
- advance: 5s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'False', reason: BuildFailed, message: 'secrets "sops-age" not found'}
- apply: |
    {apiVersion: v1, kind: Secret, metadata: {name: sops-age}, stringData: {age.agekey: unused}}
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: site}
    spec:
      interval: 10m
      sourceRef: {kind: GitRepository, name: shop}
      path: site
      prune: true
      postBuild: {substituteFrom: [{kind: Secret, name: vars}]}
- reconcile: {resource: kustomization/app}
- advance: 5s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Ready, status: 'True'}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: site, namespace: default}, data: {host: www.placeholder-...}}
  - {apiVersion: v1, kind: Secret, metadata: {name: env}, data: {TOKEN: cGxhY2Vob2xkZXIt..., sops_mac: null}}
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, annotations: {licence: placeholder-...}}, spec: {minReadySeconds: 1}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: opted-out, namespace: default}, data: {token: "ENC[AES256_GCM,..."}}
- patch: {resource: kustomization/app, merge: {spec: {decryption: {serviceAccountName: sops}}}}
- advance: 2s
- expect:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: app}
    status:
      conditions:
        contains:
        - {type: Stalled, status: 'True', reason: FeatureGateDisabled}
