package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

// Request holds every input of a render.
type Request struct {
	App string
	// AppNamespace is empty for an app in Argo CD's own namespace.
	AppNamespace string
	Project      string
	// Namespace is the destination namespace.
	Namespace string
	Sources   []api.ApplicationSource
	// MultiSource is set if the Application uses spec.sources, even with a single source.
	MultiSource bool
	// Revisions has the result of [Resolve] for each source.
	Revisions []string
	// KubeVersion is like "1.37.2"; APIVersions are like "apps/v1" and "apps/v1/Deployment".
	KubeVersion string
	APIVersions []string
	Settings    Settings
	Credentials Credentials
	// Nonce seeds Helm's random functions, and Time is the result of Helm's function now.
	Nonce uint64
	Time  time.Time

	// checksValues is set by [Service.UnknownValues], which looks at the values files in place of rendering.
	checksValues bool
}

// Settings are the keys of argocd-cm that affect rendering. The field names are hashed into stored cache keys.
type Settings struct {
	// KustomizeBuildOptions is kustomize.buildOptions.
	KustomizeBuildOptions string
	// KustomizeVersions lists the versions that a source may ask for.
	KustomizeVersions []string `json:",omitempty"`
	// ValuesFileSchemes is helm.valuesFileSchemes; nil means http and https.
	ValuesFileSchemes []string
	// These are true if helm.enable, kustomize.enable or jsonnet.enable is set to false.
	DisableHelm, DisableKustomize, DisableJsonnet bool
}

// Rendered is the result of rendering one source.
type Rendered struct {
	// Type is empty for a source that has only a ref, and so produces no manifests.
	Type api.SourceType
	// Revision is the requested revision. An abbreviated commit hash is expanded, unless the source has only a ref.
	Revision  string
	Manifests []render.Manifest
	// Notices describe features that the source uses and the simulator does not model.
	Notices []string
	// Reads is what the render accessed, in each repository. It is the same whether or not the result was cached.
	Reads []Reads
	// AbsentAPIs has the API versions that charts asked for, and that the request lacks.
	AbsentAPIs []string
	// UsedSeed is true if the manifests may differ with another Nonce or Time.
	UsedSeed bool

	usedHelm      bool
	checkedValues []checkedValues
}

// Render renders each source. Lists are flattened, and no tracking labels or annotations are added. The same request
// gives the same result. The failure of a source is an [*Error].
func (s *Service) Render(request Request) ([]Rendered, error) {
	if len(request.Revisions) != len(request.Sources) {
		return nil, fmt.Errorf("%d revisions were given for %d sources", len(request.Revisions), len(request.Sources))
	}
	if err := checkRefNames(request.Sources); err != nil {
		return nil, fmt.Errorf("failed to get ref sources: %w", err)
	}
	request.Credentials = request.Credentials.ForProject(request.Project)
	s.memory.beforeRender(&request)
	all := make([]Rendered, len(request.Sources))
	for i := range all {
		var err *Error
		if all[i], err = s.renderAndCheck(&request, i); err != nil {
			err.Reads = AllReads(all)
			return nil, err
		}
	}
	return all, nil
}

// renderAndCheck renders the source at an index, and checks that every object has a kind.
func (s *Service) renderAndCheck(request *Request, i int) (Rendered, *Error) {
	rendered, err := s.renderSource(request, i)
	if err != nil {
		return rendered, NewError(i, len(request.Sources), err)
	}
	for _, m := range rendered.Manifests {
		if err := checkKind(m); err != nil {
			return rendered, newUnmarshalError(i, len(request.Sources), m, err)
		}
	}
	return rendered, nil
}

var refName = regexp.MustCompile(`^[a-zA-Z0-9_-]*$`)

func checkRefNames(sources []api.ApplicationSource) error {
	seen := map[string]bool{}
	for _, src := range sources {
		if !refName.MatchString(src.Ref) {
			return fmt.Errorf("sources.ref %s cannot contain any special characters except '_' and '-'", src.Ref)
		}
		if src.Ref != "" && seen[src.Ref] {
			return errors.New("invalid sources: multiple sources had the same `ref` key")
		}
		seen[src.Ref] = true
	}
	return nil
}

// checkKind returns Kubernetes' own error for an object that has no kind.
func checkKind(m render.Manifest) error {
	if m.Kind() != "" {
		return nil
	}
	text, err := json.Marshal(m.Object)
	if err != nil {
		return err
	}
	return new(unstructured.Unstructured).UnmarshalJSON(text)
}
