// Package settings reads Argo CD's configuration, argocd-cm and
// argocd-cmd-params-cm, into one typed value over a profile's defaults.
package settings

import "time"

// The ConfigMaps that are read, in Argo CD's own namespace.
const (
	ConfigMapName = "argocd-cm"
	ParamsName    = "argocd-cmd-params-cm"
)

// Profile is a set of defaults.
type Profile string

// The profiles. An empty one is Strict.
const (
	Strict Profile = "strict"
	Stock  Profile = "stock"
)

// Settings is everything that can be configured. It is shared: never change one.
type Settings struct {
	Tracking Tracking
	Rigour   Rigour
	Timers   Timers
	SelfHeal SelfHeal
	Compare  Compare
	Build    Build
	Sets     ApplicationSets

	// Customizations are the resource.customizations, in order of key.
	Customizations []Customization
	// Exclusions and Inclusions are read through [Settings.Excluded].
	Exclusions, Inclusions []ResourceFilter

	// ApplicationNamespaces are the other namespaces that may hold Applications.
	ApplicationNamespaces Patterns
	// PersistResourceHealth puts each resource's health in status.resources.
	PersistResourceHealth bool
	// InClusterEnabled lets Applications deploy to Argo CD's own cluster.
	InClusterEnabled bool
	// GlobalProjects lend their rules to the projects that they select.
	GlobalProjects []GlobalProject
	// SensitiveAnnotations are masked in a Secret, like its data.
	SensitiveAnnotations []string
}

// TrackingMethod is how a live object says which Application it belongs to.
type TrackingMethod string

// The tracking methods.
const (
	TrackByAnnotation         TrackingMethod = "annotation"
	TrackByLabel              TrackingMethod = "label"
	TrackByAnnotationAndLabel TrackingMethod = "annotation+label"
)

// Tracking says how managed objects are marked.
type Tracking struct {
	Method         TrackingMethod
	LabelKey       string
	InstallationID string
}

// Rigour holds what, besides tracking, sets the profiles apart. All of it is on
// in Strict and off in Stock.
type Rigour struct {
	// DegradeOnFailedSync makes an Application Degraded, with a SyncError, from its first failed attempt.
	DegradeOnFailedSync bool
	// RefuseUnknown fails a sync on an unknown field or kind before anything is applied.
	RefuseUnknown bool
	// AwaitChildApplications gives an Application a health, so that a wave waits for it.
	AwaitChildApplications bool
	// RetryFromDuration makes the first retry wait backoff.duration, not duration × factor.
	RetryFromDuration bool
}

// Timers are the controller's intervals. Zero turns Poll, HardRefresh and SyncTimeout off.
type Timers struct {
	Poll, Jitter   time.Duration
	HardRefresh    time.Duration
	SyncTimeout    time.Duration
	WaveDelay      time.Duration
	RepoErrorGrace time.Duration
	// RefCache and ManifestCache are how long resolved revisions and rendered manifests are kept.
	RefCache, ManifestCache time.Duration
}

// SelfHeal spaces out repeated heals.
type SelfHeal struct {
	// Timeout is the fixed wait that applies when Base is zero.
	Timeout   time.Duration
	Base, Cap time.Duration
	Factor    int
}

// Wait is how long after the last operation a heal may start, given that
// operation's autoHealAttemptsCount: by default 0, 2, 6, 18, 54, 162, 300 s.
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

// StatusScope says whose status is left out of comparisons.
type StatusScope string

// The values of ignoreResourceStatusField.
const (
	StatusOfAll  StatusScope = "all"
	StatusOfCRDs StatusScope = "crd"
	StatusOfNone StatusScope = "none"
)

// Compare holds the system-wide options of comparison.
type Compare struct {
	ServerSideDiff        bool
	IgnoreAggregatedRoles bool
	IgnoreStatus          StatusScope
	// IgnoreUpdates lets a change to ignoreResourceUpdates fields pass without a refresh.
	IgnoreUpdates bool
	// IgnoreDifferencesOnUpdates counts system-wide ignoreDifferences among those fields.
	IgnoreDifferencesOnUpdates bool
}

// Build holds the options of rendering.
type Build struct {
	// KustomizeOptions are the flags of kustomize build, as one string.
	KustomizeOptions      string
	HelmValuesFileSchemes []string
	// A tool that is turned off leaves its folders to be read as plain directories.
	HelmEnabled, KustomizeEnabled, JsonnetEnabled bool
}

// ApplicationSets holds the ApplicationSet controller's flags.
type ApplicationSets struct {
	// Policy is sync, create-only, create-update or create-delete.
	Policy string
	// PolicyOverride lets a set's own applicationsSync replace Policy.
	PolicyOverride   bool
	ProgressiveSyncs bool
	NewGitFileGlobs  bool
	// Namespaces are the other namespaces that may hold ApplicationSets.
	Namespaces   Patterns
	RequeueAfter time.Duration
	// PreservedAnnotations and PreservedLabels survive on every generated Application.
	PreservedAnnotations, PreservedLabels []string
}
