package controller

import (
	"fmt"

	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/jsonvalue"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
)

// Source is what the status of every kind of source says.
type Source struct {
	Ref                apiserver.Ref      `json:"-"`
	Generation         int64              `json:"-"`
	ObservedGeneration int64              `json:"observedGeneration"`
	Conditions         []metav1.Condition `json:"conditions"`
	// Artifact is nil until the source has been fetched. Its digest identifies its content.
	Artifact *meta.Artifact `json:"artifact"`
}

// sourceStatus has the fields of a [Source] that come from its status.
type sourceStatus struct {
	ObservedGeneration int64              `json:"observedGeneration"`
	Conditions         []metav1.Condition `json:"conditions"`
	Artifact           *meta.Artifact     `json:"artifact"`
}

// GetConditions implements [Conditioned].
func (s *Source) GetConditions() []metav1.Condition { return s.Conditions }

// SourceRef returns the Ref of a source.
func SourceRef(kind, namespace, name string) apiserver.Ref {
	return apiserver.Ref{Group: SourceGroup, Kind: kind, Namespace: namespace, Name: name}
}

// Source returns a source of any kind. If it does not exist, the error is a [*NotFoundError].
func (e *Env) Source(ref apiserver.Ref) (*Source, error) {
	stored := e.Home.Get(ref)
	if stored == nil {
		return nil, NotFound(ref)
	}
	var decoded sourceStatus
	status, _ := fieldsOf(stored)["status"].(map[string]any)
	if err := jsonvalue.Decode(status, nil, &decoded); err != nil {
		return nil, fmt.Errorf("%s is malformed: %w", ref, err)
	}
	source := &Source{ObservedGeneration: decoded.ObservedGeneration, Conditions: decoded.Conditions, Artifact: decoded.Artifact}
	source.Ref, source.Generation = ref, stored.GetGeneration()
	return source, nil
}

// Origin is where the root of an artifact came from.
type Origin struct {
	// URL is the git repository, chart repository or OCI repository, without any password.
	URL string `json:"url"`
	// Commit is empty unless URL is a git repository.
	Commit string `json:"commit,omitempty"`
	// Dir is the path of a chart in its source, and ValuesFiles are the paths of the files that replace its values.
	Dir         string   `json:"dir,omitempty"`
	ValuesFiles []string `json:"valuesFiles,omitempty"`
}

// Location is a path in a git repository.
type Location struct {
	URL  string `json:"url,omitempty"`
	Path string `json:"path,omitempty"`
}

// Artifacts is the source controller's storage.
type Artifacts interface {
	// Files returns the content of a source's artifact. It may release the world lock.
	Files(*Source) (*filetree.Tree, error)
	// Origin returns where a source's artifact came from, or the zero value if there is no artifact.
	Origin(*Source) Origin
	// Locate returns where a path of a source's artifact came from, or the zero value if that is not git.
	Locate(source *Source, path string) Location
}

// Files returns the content of a source's artifact, with an empty log. It may release the world lock.
func (e *Env) Files(source *Source) (*filetree.Tree, error) { return e.Artifacts.Files(source) }

// Chart is like [Env.Files] for an artifact that is a chart. The result has Chart.yaml at its root.
func (e *Env) Chart(source *Source) (*filetree.Tree, error) {
	files, err := e.Files(source)
	if err != nil || filetree.IsFile(files, "Chart.yaml") {
		return files, err
	}
	// A chart's archive has one folder, which is named after the chart.
	if entries, err := files.ReadDir("."); err == nil && len(entries) == 1 && entries[0].Kind == filetree.Dir {
		return files.Sub(entries[0].Path)
	}
	return files, nil
}

// Origin returns where a source's artifact came from, or the zero value if there is no artifact.
func (e *Env) Origin(ref apiserver.Ref) Origin {
	source, err := e.Source(ref)
	if err != nil {
		return Origin{}
	}
	return e.Artifacts.Origin(source)
}
