apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
description: A chart whose values decide what it holds, as the HelmChart default/shop, and pods that are slow or fail.
with: [flux]
steps:
- commit:
    repo: https://git.example.com/charts.git
    files:
      shop/Chart.yaml: |
        {apiVersion: v2, name: shop, version: 1.0.0}
      shop/values.yaml: |
        colour: blue
      shop/values.schema.json: |
        {"properties": {"colour": {"type": "string"}}}
      shop/templates/settings.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: {{ .Release.Name }}
        data:
          colour: {{ .Values.colour | quote }}
          values: {{ omit .Values "text" | toJson | quote }}
      shop/templates/web.yaml: |
        {{- if .Values.image }}
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: {{ .Release.Name }}
        spec:
          paused: {{ .Values.paused | default false }}
          selector: {matchLabels: {app: {{ .Release.Name }}}}
          template:
            metadata: {labels: {app: {{ .Release.Name }}}}
            spec: {containers: [{name: main, image: {{ .Values.image }}}]}
        {{- end }}
        {{- if .Values.port }}
        ---
        apiVersion: v1
        kind: Service
        metadata:
          name: {{ .Release.Name }}
        spec:
          ports: [{port: {{ .Values.port }}}]
        {{- end }}
      shop/templates/jobs.yaml: |
        {{- range $name, $job := .Values.jobs }}
        ---
        apiVersion: batch/v1
        kind: Job
        metadata:
          name: {{ $.Release.Name }}-{{ $name }}
          {{- if $job.hook }}
          annotations:
            helm.sh/hook: {{ $job.hook }}
            helm.sh/hook-weight: {{ $job.weight | default 0 | quote }}
            helm.sh/hook-delete-policy: {{ $job.delete | default "before-hook-creation" }}
          {{- end }}
        spec:
          backoffLimit: 0
          template:
            spec: {restartPolicy: Never, containers: [{name: main, image: {{ $job.image | default "task" }}}]}
        {{- end }}
      shop/templates/text.yaml: |
        {{ tpl (.Values.text | default "") . }}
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
    metadata: {name: charts}
    spec: {interval: 1h, url: "https://git.example.com/charts.git", ref: {branch: main}}
    ---
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: HelmChart
    metadata: {name: shop}
    spec: {interval: 1h, chart: ./shop, sourceRef: {kind: GitRepository, name: charts}}
- advance: 5s
