# These steps put a Secret's value in every place that a recording has. Each value contains "hush".
- commit:
    repo: https://git.example.com/vault.git
    password: hush-repository
    files:
      plain/secret.yaml: |
        # The old password was hush-plain.
        apiVersion: v1
        kind: Secret
        metadata: {name: plain, annotations: {copy: &shared hush-anchor}}
        stringData: {password: hush-plain, short: hush, shared: *shared, user: postgres, port: "5432", empty: ""}
        data: {encoded: aHVzaC1lbmNvZGVk, binary: /2h1c2j+}
      plain/secret.json: '{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "json"}, "stringData": {"a": "hush \"<&>\"\njson"}}'
      plain/db.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: postgres}
        spec:
          selector: {matchLabels: {app: postgres}}
          template:
            metadata: {labels: {app: postgres}}
            spec:
              containers:
              - name: main
                image: postgres
                ports: [{containerPort: 5432}]
                args: [--password=hush-plain]
                env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: plain, key: password}}}]
      unused/broken.yaml: |
        kind: Secret
        metadata: {name: [
        stringData:
          a: "hush-broken" # a comment
          key: |
            hushhushhushhushhushhush
      chart/Chart.yaml: "{apiVersion: v2, name: chart, version: 1.0.0}"
      chart/values.yaml: |
        password: hush1
        db: {password: hush-part}
        licence: hush-licence
      chart/templates/secret.yaml: |
        apiVersion: v1
        kind: Secret
        metadata:
          name: {{ .Release.Name }}
        stringData:
          password: {{ .Values.password | quote }}
          licence: {{ .Values.licence | quote }}
          connection: user=app password={{ .Values.db.password }}
          fixed: hush-template
      kustomize/kustomization.yaml: |
        secretGenerator:
        - {name: generated, literals: [a=hush-literal], envs: [app.env], files: [key.pem]}
      kustomize/app.env: |
        PIN=hush2
      kustomize/key.pem: |
        -----BEGIN KEY-----
        hush-file
        -----END KEY-----
      invalid/secret.yaml: "{apiVersion: v1, kind: Secret, metadata: {name: invalid}, data: {password: hush!not-base64}}"
- apply: |
    apiVersion: v1
    kind: Secret
    metadata: {name: vault, namespace: argocd, labels: {argocd.argoproj.io/secret-type: repository}}
    stringData: {url: "https://git.example.com/vault.git", username: hush-user, password: hush-wrong}
    ---
    apiVersion: v1
    kind: Secret
    metadata: {name: east, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster}}
    stringData: {name: east, server: "https://east.example.com", config: '{"bearerToken": "hush-token"}'}
    ---
    apiVersion: v1
    kind: List
    items:
    - {apiVersion: v1, kind: Secret, metadata: {name: pull}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: '{"auths": {"a": {"auth": "hush"}}}'}}
- patch: {resource: secret/vault, namespace: argocd, merge: {stringData: {password: hush-repository}}}
- patch: {resource: secrets/pull, json: [{op: add, path: /data/extra, value: aHVzaC1wYXRjaA==}]}
- apply: |
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: vault, namespace: argocd}
    spec:
      generators: [{list: {elements: [{folder: plain}, {folder: chart}, {folder: kustomize}, {folder: invalid}]}}]
      template:
        metadata: {name: '{{folder}}'}
        spec:
          project: default
          source: {repoURL: "https://git.example.com/vault.git", path: '{{folder}}'}
          destination: {name: in-cluster, namespace: default}
          syncPolicy: {automated: {}}
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: inline, namespace: argocd}
    spec:
      project: default
      source:
        repoURL: https://git.example.com/vault.git
        path: chart
        helm: {values: "licence: hush-inline\n", parameters: [{name: password, value: hush3}]}
      destination: {name: east, namespace: default}
      syncPolicy: {automated: {}}
- advance: 30s
# An edit to the value that git has is no drift, and an edit to any other value is.
- patch: {resource: secret/plain, merge: {data: {password: aHVzaC1wbGFpbg==}}}
- patch: {resource: secret/generated-none, merge: {stringData: {password: hush-failed}}}
  fails: ...not found
- patch: {resource: secret/json, merge: {stringData: {a: hush-drift}}}
- commit:
    repo: https://git.example.com/vault.git
    notify: true
    files: {chart/values.yaml: "{password: hush4, db: {password: hush-part}, licence: hush-rotated}"}
- advance: 30s
