package api

// Annotations on an Application or ApplicationSet.
const (
	AnnotationRefresh               = "argocd.argoproj.io/refresh"
	AnnotationHydrate               = "argocd.argoproj.io/hydrate"
	AnnotationSkipReconcile         = "argocd.argoproj.io/skip-reconcile"
	AnnotationDeletionApproved      = "argocd.argoproj.io/deletion-approved"
	AnnotationManifestGeneratePaths = "argocd.argoproj.io/manifest-generate-paths"
	AnnotationMigrationManager      = "argocd.argoproj.io/client-side-apply-migration-manager"
	AnnotationApplicationSetRefresh = "argocd.argoproj.io/application-set-refresh"
)

// The values of [AnnotationRefresh].
const (
	RefreshNormal = "normal"
	RefreshHard   = "hard"
)

// Annotations on the objects that an Application manages.
const (
	AnnotationTrackingID        = "argocd.argoproj.io/tracking-id"
	AnnotationInstallationID    = "argocd.argoproj.io/installation-id"
	AnnotationSyncWave          = "argocd.argoproj.io/sync-wave"
	AnnotationSyncOptions       = "argocd.argoproj.io/sync-options"
	AnnotationCompareOptions    = "argocd.argoproj.io/compare-options"
	AnnotationHook              = "argocd.argoproj.io/hook"
	AnnotationHookDeletePolicy  = "argocd.argoproj.io/hook-delete-policy"
	AnnotationIgnoreHealthCheck = "argocd.argoproj.io/ignore-healthcheck"
)

// Labels.
const (
	// LabelInstance names the owning Application under label tracking.
	LabelInstance = "app.kubernetes.io/instance"
	// LabelSecretType marks a Secret as one of Argo CD's clusters or repositories.
	LabelSecretType = "argocd.argoproj.io/secret-type"
)

// The values of [LabelSecretType].
const (
	SecretTypeCluster    = "cluster"
	SecretTypeRepository = "repository"
	SecretTypeRepoCreds  = "repo-creds"
)

// Finalizers.
const (
	FinalizerResources           = "resources-finalizer.argocd.argoproj.io"
	FinalizerResourcesForeground = FinalizerResources + "/foreground"
	FinalizerResourcesBackground = FinalizerResources + "/background"
	FinalizerPreDelete           = "pre-delete-finalizer.argocd.argoproj.io"
	FinalizerPreDeleteCleanup    = FinalizerPreDelete + "/cleanup"
	FinalizerPostDelete          = "post-delete-finalizer.argocd.argoproj.io"
	FinalizerPostDeleteCleanup   = FinalizerPostDelete + "/cleanup"
	FinalizerHook                = "argocd.argoproj.io/hook-finalizer"
)
