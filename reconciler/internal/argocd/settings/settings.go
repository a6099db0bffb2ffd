// Package settings parses Argo CD's configuration, argocd-cm and argocd-cmd-params-cm, into one typed value.
// A profile supplies the defaults.
package settings

import "time"

// The names of the ConfigMaps, which are in Argo CD's namespace.
const (
	ConfigMapName       = "argocd-cm"
	ParamsConfigMapName = "argocd-cmd-params-cm"
)

// Profile is a named set of default settings. Stock behaves like an unmodified Argo CD. Strict also enables
// [StrictOptions], and tracks resources by both annotation and label.
type Profile string

// The profiles. An empty Profile means Strict.
const (
	Strict Profile = "strict"
	Stock  Profile = "stock"
)

// Settings is Argo CD's parsed configuration. Values are shared, so they must not be modified.
type Settings struct {
	// Unreadable lists the keys of argocd-cm whose values stop every comparison.
	Unreadable []UnreadableKey

	Tracking        Tracking
	StrictOptions   StrictOptions
	Timers          Timers
	SelfHeal        SelfHeal
	Compare         Compare
	Build           Build
	ApplicationSets ApplicationSets

	// Customizations holds the resource.customizations, sorted by key.
	Customizations []Customization
	// Exclusions and Inclusions are evaluated by [Settings.Excluded].
	Exclusions, Inclusions []ResourceFilter

	// ApplicationNamespaces matches the namespaces, besides Argo CD's own, that may contain Applications.
	ApplicationNamespaces Patterns
	// PersistResourceHealth puts each resource's health in status.resources.
	PersistResourceHealth bool
	// InClusterEnabled lets Applications deploy to the cluster that Argo CD runs in.
	InClusterEnabled bool
	// GlobalProjects lists the projects whose rules are inherited by the projects that they select.
	GlobalProjects []GlobalProject
	// SensitiveAnnotations lists the annotations of a Secret that are masked like its data.
	SensitiveAnnotations []string
}

// UnreadableKey is a key of argocd-cm whose value Argo CD cannot load.
type UnreadableKey struct {
	Key string
	// Error is Argo CD's own message.
	Error string
}

// OverridesError returns the error of loading the resource customizations and compare options, or "".
func (s *Settings) OverridesError() string {
	for _, unreadable := range s.Unreadable {
		if unreadable.Key != exclusionsKey && unreadable.Key != inclusionsKey {
			return unreadable.Error
		}
	}
	return ""
}

// TrackingMethod is how a live object records which Application it belongs to.
type TrackingMethod string

// The tracking methods.
const (
	TrackByAnnotation         TrackingMethod = "annotation"
	TrackByLabel              TrackingMethod = "label"
	TrackByAnnotationAndLabel TrackingMethod = "annotation+label"
)

// Tracking configures the label and annotation that identify managed objects.
type Tracking struct {
	Method         TrackingMethod
	LabelKey       string
	InstallationID string
}

// StrictOptions holds the differences between the profiles, apart from the tracking method. All options are
// enabled in Strict and disabled in Stock.
type StrictOptions struct {
	// DegradeOnFailedSync makes an Application Degraded, with a SyncError condition, as soon as one sync attempt
	// fails.
	DegradeOnFailedSync bool
	// RefuseUnknown fails a sync that has an unknown field or kind, before anything is applied.
	RefuseUnknown bool
	// AwaitChildApplications adds a health check for child Applications, so that a sync wave waits for them.
	AwaitChildApplications bool
	// RetryFromDuration makes the first retry wait backoff.duration, not duration × factor.
	RetryFromDuration bool
}

// Timers holds the controller's intervals. A zero Poll, HardRefresh or SyncTimeout disables that timer.
type Timers struct {
	Poll, Jitter   time.Duration
	HardRefresh    time.Duration
	SyncTimeout    time.Duration
	WaveDelay      time.Duration
	RepoErrorGrace time.Duration
	// RefCache and ManifestCache are how long resolved revisions and rendered manifests are kept.
	RefCache, ManifestCache time.Duration
}

// SelfHeal configures the backoff between repeated self-heal syncs.
type SelfHeal struct {
	// Timeout is the fixed wait that applies when Base is zero.
	Timeout   time.Duration
	Base, Cap time.Duration
	Factor    int
}

// Wait returns the delay between the last operation and the next self-heal, given that operation's
// autoHealAttemptsCount. The default delays are 0, 2, 6, 18, 54, 162 and 300 seconds.
func (s SelfHeal) Wait(attempts int64) time.Duration {
	if s.Base == 0 {
		return s.Timeout
	}
	if attempts <= 0 {
		return 0
	}
	ceiling := s.Cap
	if ceiling == 0 {
		ceiling = longestDuration
	}
	wait := s.Base
	for ; attempts > 1 && s.Factor > 1; attempts-- {
		if wait > ceiling/time.Duration(s.Factor) {
			return ceiling
		}
		wait *= time.Duration(s.Factor)
	}
	return min(wait, ceiling)
}

// StatusScope says for which kinds the status field is ignored in comparisons.
type StatusScope string

// The values of ignoreResourceStatusField.
const (
	IgnoreStatusAll  StatusScope = "all"
	IgnoreStatusCRDs StatusScope = "crd"
	IgnoreStatusNone StatusScope = "none"
)

// Compare holds the system-wide diff options.
type Compare struct {
	ServerSideDiff        bool
	IgnoreAggregatedRoles bool
	IgnoreStatus          StatusScope
	// IgnoreUpdates skips the refresh when only ignoreResourceUpdates fields of an object change.
	IgnoreUpdates bool
	// IgnoreDifferencesOnUpdates treats the system-wide ignoreDifferences fields as ignoreResourceUpdates fields
	// too.
	IgnoreDifferencesOnUpdates bool
}

// Build holds the options for rendering manifests.
type Build struct {
	// KustomizeVersions lists the versions that kustomize.path.* and kustomize.version.* register.
	KustomizeVersions []string
	// KustomizeOptions holds the flags for "kustomize build", as one string.
	KustomizeOptions      string
	HelmValuesFileSchemes []string
	// KustomizeError, if set, says why the Kustomize settings cannot be loaded. No source of any type is rendered then.
	KustomizeError string
	// If a tool is disabled, its folders are read as plain directories.
	HelmEnabled, KustomizeEnabled, JsonnetEnabled bool
}

// ApplicationSets holds the ApplicationSet controller's flags.
type ApplicationSets struct {
	// Policy is sync, create-only, create-update or create-delete.
	Policy string
	// PolicyOverride lets an ApplicationSet's applicationsSync override Policy.
	PolicyOverride   bool
	ProgressiveSyncs bool
	NewGitFileGlobs  bool
	// Namespaces matches the namespaces, besides Argo CD's own, that may contain ApplicationSets.
	Namespaces   Patterns
	RequeueAfter time.Duration
	// PreservedAnnotations and PreservedLabels list the keys that are left in place on every generated
	// Application.
	PreservedAnnotations, PreservedLabels []string
}
