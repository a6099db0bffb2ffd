package engine

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
)

// App is a set of objects that an engine keeps in step with a source, such as an Argo CD Application.
type App struct {
	// Ref names the object in the home cluster that declares the app.
	Ref    apiserver.Ref
	Labels map[string]string
	// Source is the app's first source.
	Source Source
	// Revision is the commit or chart version that the engine last compared the app with. If the app has
	// several sources, their revisions are joined by commas.
	Revision    string
	Destination Destination
	// Dependencies lists the apps that must be ready before this app is applied.
	Dependencies []apiserver.Ref
	// Automated is true if the engine applies new revisions without being asked.
	Automated bool
	Deleting  bool
	Status    Status
	// Failure is the error that the engine currently reports for the app, or nil. It is independent of
	// Status: a busy app may be retrying, and a ready app's last hook may have failed.
	Failure *Failure
	Display Display
}

// Source is where an app's manifests come from.
type Source struct {
	RepoURL string
	// Path is a folder in the repository, or the name of a chart.
	Path string
	// TargetRevision is the branch, tag, commit or version range that the app follows.
	TargetRevision string
}

// Destination is where an app's objects go. The cluster is given by its address or by its name.
type Destination struct {
	Server      string
	ClusterName string
	Namespace   string
}

// Status is an app's state, with an explanation.
type Status struct {
	State State
	// Message completes a sentence that starts with the app's name: "is syncing: waiting for ...".
	Message string
}

// State says whether an engine is done with an app.
type State string

// The states. An app is in the first state that applies.
const (
	// Busy means that work has been requested or started and has not ended: the app is syncing, rolling
	// out or being deleted. A world with a busy app has not settled.
	Busy State = "Busy"
	// Suspended means that the app, or one of its workloads, has been paused on purpose.
	Suspended State = "Suspended"
	// Ready means that the live objects match the desired ones and are healthy.
	Ready State = "Ready"
	// NotReady covers every other app: one that has failed, has drifted, or is waiting to be synced.
	NotReady State = "NotReady"
)

// Failure is an error that an engine reports for an app.
type Failure struct {
	Reason FailureReason
	// Message is the engine's own text.
	Message string
	// File and Line locate the error in the repository. Only [AppOperator.DesiredObjects] sets them.
	File string
	Line int
}

func (f *Failure) Error() string { return f.Message }

// FailureReason is the stage at which an app failed.
type FailureReason string

// The failure reasons.
const (
	// InvalidSpec means that the engine rejects the app itself, for example its destination.
	InvalidSpec FailureReason = "InvalidSpec"
	// SourceFailed means that the desired objects could not be fetched, rendered or compared with the live ones.
	SourceFailed FailureReason = "SourceFailed"
	// SyncFailed means that the last attempt to apply the desired objects failed.
	SyncFailed FailureReason = "SyncFailed"
	// Unhealthy means that a live object fails its health check.
	Unhealthy FailureReason = "Unhealthy"
	// DeletionFailed means that the app's objects could not be deleted.
	DeletionFailed FailureReason = "DeletionFailed"
	// UnknownFailure is any other error.
	UnknownFailure FailureReason = "Unknown"
)

// Display holds the engine's own words for an app, for the dashboard's list. Nothing may be decided from them.
type Display struct {
	Project string
	Sync    string
	Health  string
	// Conditions has the types of the app's error and warning conditions.
	Conditions []string
	// LastSyncPhase is the phase of the latest sync. LastSyncTime is when that sync finished or, if it is
	// still running, when it started.
	LastSyncPhase string
	LastSyncTime  time.Time
	// LastSyncDryRun is true if the latest sync was a dry run, which applies nothing.
	LastSyncDryRun bool
}

// DesiredObject is an object that an app's sources render to.
type DesiredObject struct {
	Ref apiserver.Ref
	// Object may be shared, so copy it before changing it.
	Object *unstructured.Unstructured
	// File, relative to the repository's root, and Line locate the manifest, if they are known.
	File string
	Line int
}
