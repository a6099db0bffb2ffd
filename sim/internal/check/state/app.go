// Package state describes what a rehearsal shows: its apps, their objects and their problems. It knows no
// particular GitOps engine.
package state

import (
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
)

// Role is what an [App] does with its objects.
type Role int

// The roles.
const (
	// Deployer syncs its objects to a cluster, as an Application does.
	Deployer Role = iota
	// Generator creates other apps from a template, as an ApplicationSet does.
	Generator
	// Root is a file, a folder, a kustomization or a chart that a person applies by hand.
	Root
)

// RootRef names a root, so that it can be looked up like any other app.
func RootRef(key string) apiserver.Ref { return apiserver.Ref{Kind: "Root", Name: key} }

// App is anything that sends objects to a cluster.
type App struct {
	Ref apiserver.Ref
	// Name is what the report calls the app.
	Name string
	Role Role
	// Parent is the app or root whose objects include this app. It is nil for a root, and for an app that
	// has left git but not the cluster.
	Parent *App
	// Manifest is the app as its parent gives it. It is empty if there is no parent.
	Manifest Object
	// Absent is true if the parent gives the app, but the app is not in the cluster.
	Absent bool
	// Deleting is true if the app's deletion has begun and not ended.
	Deleting bool

	// Server is the address of the destination cluster. It is empty if there is no such cluster.
	Server string
	// Namespace is the destination namespace.
	Namespace string
	// Wrapped is true for an app that nobody wrote, and that stands in for a folder which has none.
	Wrapped bool
	// ExpectsNamespace is true if the app asks for its namespace to be created, and is not permitted to create it.
	// That works wherever an administrator has created the namespace.
	ExpectsNamespace bool
	// Manual is true if the app is synced only when a person asks.
	Manual bool
	// Suspended is true if the engine applies nothing of the app until a change resumes it.
	Suspended bool
	// Pinned is the revision of the checkout at which the app stays, in spite of the change.
	Pinned string

	// Objects is what the app's sources render to.
	Objects []Object
	// Error says why the sources could not be rendered.
	Error *SourceError
	// Creates has what the app brings about without a manifest of that name, such as its namespace.
	Creates []Key
	// Reads reports whether the app reads a file of the checkout, or would if it could be rendered. It may be nil.
	Reads func(file string) bool
	// MayReadAnyManifest is true if the app's source may be built from a folder of the checkout, and nothing says which.
	MayReadAnyManifest bool
	// Folders has the folders of the checkout that the app's sources name.
	Folders []string
	// FindUnknownValues implements [App.UnknownValues]. It may be nil.
	FindUnknownValues func() []Value
	// AbsentAPIs has the API versions that the app's charts asked .Capabilities for, and that the cluster lacks.
	AbsentAPIs []string
	// RenderWithAPIs returns the app as it would be if the cluster also served some API versions. It may be nil. The
	// caller must hold the world lock.
	RenderWithAPIs func(apis []string) *App
	// Guarded is nil unless the app's charts leave something out because of a guess.
	Guarded *Guarded
	// Inputs has the objects, apart from its manifest, that decide what the app renders to, such as its source and
	// a ConfigMap of values.
	Inputs []Key
	// ValuesFrom has the entries of ConfigMaps from which the app takes Helm values.
	ValuesFrom []ValuesEntry
	// Cascades is true if deleting the app is certain to delete its objects.
	Cascades bool
	Wording  Wording

	Diagnosis
}

// ValuesEntry is a key of a ConfigMap. It holds the one Helm value at TargetPath, or else a values file.
type ValuesEntry struct {
	ConfigMap       Key
	Key, TargetPath string
}

// Wording has the parts of findings that name an engine or its settings. It is empty for a root.
type Wording struct {
	// Engine is the engine's name, such as "Argo CD".
	Engine string
	// KeepData says how to keep an object that leaves git, KeepOnDeletion how to keep the objects of an app that
	// is deleted, and KeepOnMove how to hand an object over to another app.
	KeepData, KeepOnDeletion, KeepOnMove string
	// Order says how to have the app wait for another.
	Order string
}

// Diagnosis is what an engine makes of an app at the end of a rehearsal.
type Diagnosis struct {
	Problems []Problem
	// Compared is true if the app's objects were sent to the API server, by a sync or as a dry run.
	Compared bool
	// Unanswered has the objects about which the API server could say nothing, with the reason.
	Unanswered map[apiserver.Ref]string
	// Unfinished is true if the app's sync has failed or is still waiting, so that its prunes may be pending.
	Unfinished bool
	// Prunes reports whether a finished sync would delete one of the app's objects that has left git. It may be nil.
	Prunes func(Object) bool
	// Forced has the objects that the app deleted because the API server refused their update.
	Forced []apiserver.Ref
}

// Value is a key in a chart's values, such as image.tag. File is empty if the key is set in the app itself.
type Value struct {
	File, Key string
}

// SourceError says why an app's sources gave no objects.
type SourceError struct {
	Message string
	report.Place
	Reason Reason
	// Missing is true if an input could not be fetched or run, so that the sources themselves may be correct.
	Missing bool
	Remedy  string
}

// Problem turns the error into a problem. The place is used if the error names no file.
func (e *SourceError) Problem(place report.Place) Problem {
	p := Problem{Rule: Render, Reason: e.Reason, Subject: e.File, Cause: e.Message, Remedy: e.Remedy, Place: place}
	if e.File != "" {
		p.Place = e.Place
	}
	if e.Missing {
		p.Rule, p.Subject = MissingInput, ""
	}
	return p
}

// Find returns the manifest from which a live object was created. The app may be nil.
func (a *App) Find(live apiserver.Ref) (Object, bool) {
	if a != nil {
		for _, o := range slices.Backward(a.Objects) { // of two with one name, the last is applied
			if o.Is(live) {
				return o, true
			}
		}
	}
	return Object{}, false
}

// Rendered reports whether the app's objects are known. The app may be nil.
func (a *App) Rendered() bool { return a != nil && a.Error == nil && !a.Absent }

// ReadsFile reports whether the app reads a file, or would have. The app may be nil.
func (a *App) ReadsFile(file string) bool { return a != nil && a.Reads != nil && a.Reads(file) }

// UnknownValues returns the Helm values that the app sets and that its chart does not know. The first call is slow.
// The app may be nil.
func (a *App) UnknownValues() []Value {
	if a == nil || a.FindUnknownValues == nil {
		return nil
	}
	return a.FindUnknownValues()
}

// WouldPrune reports whether the app's sync has not finished, and would delete an object that has left git if
// it did. The app may be nil.
func (a *App) WouldPrune(o Object) bool {
	return a.Rendered() && a.Unfinished && a.Prunes != nil && a.Prunes(o)
}

// Origin returns the root from which the app descends, or nil.
func (a *App) Origin() *App {
	for a != nil && a.Role != Root {
		a = a.Parent
	}
	return a
}
