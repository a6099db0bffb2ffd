package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/manifest"
)

// Manifest is one rendered object. Its Object is shared with caches: copy it before changing it.
type Manifest = manifest.Manifest

// Request is all that a render depends on.
type Request struct {
	App string
	// AppNamespace is empty for an app in Argo CD's own namespace.
	AppNamespace string
	Project      string
	// Namespace is the destination's.
	Namespace string
	Sources   []api.ApplicationSource
	// Revisions has what [Resolve] gave for each source.
	Revisions []string
	// KubeVersion is like "1.37.2"; APIVersions are like "apps/v1" and "apps/v1/Deployment".
	KubeVersion string
	APIVersions []string
	Settings    Settings
	Credentials Credentials
	// Nonce seeds Helm's random functions, and Time is what its clock says.
	Nonce uint64
	Time  time.Time
}

// Settings are the keys of argocd-cm that bear on rendering.
type Settings struct {
	// KustomizeBuildOptions is kustomize.buildOptions.
	KustomizeBuildOptions string
	// ValuesFileSchemes is helm.valuesFileSchemes; nil means http and https.
	ValuesFileSchemes []string
	// These stand for helm.enable, kustomize.enable and jsonnet.enable set to false.
	DisableHelm, DisableKustomize, DisableJsonnet bool
}

// Rendered is what one source gave.
type Rendered struct {
	// Type is empty for a source that only lends its files to others.
	Type api.SourceType
	// Revision is the one asked for, written in full.
	Revision  string
	Manifests []Manifest
	// Notices say what the source relies on that is not modelled.
	Notices []string
}

// Render renders each source, with lists flattened and nothing added for
// tracking. The same request gives the same answer. A source's failure is an [*Error].
func (s *Service) Render(request Request) ([]Rendered, error) {
	if len(request.Revisions) != len(request.Sources) {
		return nil, fmt.Errorf("%d revisions were given for %d sources", len(request.Revisions), len(request.Sources))
	}
	if err := checkRefNames(request.Sources); err != nil {
		return nil, fmt.Errorf("failed to get ref sources: %w", err)
	}
	request.Credentials = request.Credentials.In(request.Project)
	all := make([]Rendered, len(request.Sources))
	for i := range all {
		var err error
		if all[i], err = s.renderSource(&request, i); err != nil {
			return nil, Blame(i, len(all), err)
		}
		for _, m := range all[i].Manifests {
			if err := checkKind(m); err != nil {
				return nil, blameObject(i, len(all), m, err)
			}
		}
	}
	return all, nil
}

var refName = regexp.MustCompile(`^[a-zA-Z0-9_-]*$`)

func checkRefNames(sources []api.ApplicationSource) error {
	taken := map[string]bool{}
	for _, src := range sources {
		if !refName.MatchString(src.Ref) {
			return fmt.Errorf("sources.ref %s cannot contain any special characters except '_' and '-'", src.Ref)
		}
		if src.Ref != "" && taken[src.Ref] {
			return errors.New("invalid sources: multiple sources had the same `ref` key")
		}
		taken[src.Ref] = true
	}
	return nil
}

// checkKind refuses an object with no kind, in Kubernetes' own words.
func checkKind(m Manifest) error {
	if m.Kind() != "" {
		return nil
	}
	text, err := json.Marshal(m.Object)
	if err != nil {
		return err
	}
	return new(unstructured.Unstructured).UnmarshalJSON(text)
}
