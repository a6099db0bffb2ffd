# How many pods run.
replicaCount: 2

image:
  repository: registry.example.com/service
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent

# These replace the chart's name and the release's name in the names of objects.
nameOverride: ""
fullnameOverride: ""

serviceAccount:
  create: true
  annotations: {}

podAnnotations: {}
podSecurityContext:
  runAsNonRoot: true
  fsGroup: 2000
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

service:
  type: ClusterIP
  port: 80
  targetPort: 8080

ingress:
  enabled: false
  # The host is a template.
  host: "{{ .Release.Name }}.example.com"
  annotations: {}

disruptionBudget:
  enabled: false
  maxUnavailable: 1

resources:
  requests:
    cpu: 10m
    memory: 32Mi
  limits:
    memory: 64Mi

# Each key becomes an environment variable.
env:
  LOG_LEVEL: info

# This becomes the file settings.yaml.
settings:
  timeout: 30s
  retries: 3
  features: []

nodeSelector: {}
tolerations: []
affinity: {}
