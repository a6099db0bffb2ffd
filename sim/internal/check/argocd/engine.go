// Package argocd holds all that a check knows about Argo CD: where a repository keeps its Applications, what
// they need, what a person does for them, and how to tell what became of each.
package argocd

import (
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/config"
	"github.com/gitopsim/gitopsim/sim/internal/check/origin"
	"github.com/gitopsim/gitopsim/sim/internal/check/run"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// Engine is the Argo CD of one environment's world, as a rehearsal sees it.
type Engine struct {
	world  *world.World
	view   *origin.View
	config config.Config
	// emptyCluster is true if nothing may be assumed, so that apps race as they do in a new cluster.
	emptyCluster bool

	revision run.Revision
	began    time.Time
	// changedFiles has the files that differ from the revision of the stage before.
	changedFiles []string

	installation installation
	rendered     renderCache
	progress     progressTracker
}

var _ run.Engine = (*Engine)(nil)

// NewEngine returns the engine of a new world, which reads the checkout through view.
func NewEngine(w *world.World, view *origin.View, c config.Config, emptyCluster bool) (*Engine, error) {
	e := &Engine{world: w, view: view, config: c, emptyCluster: emptyCluster}
	e.progress = progressTracker{world: w, apps: map[apiserver.Ref]*progress{}}
	return e, w.Do(func() error {
		// This StatefulSet is there only for its log. Where Argo CD manages itself, git's would be refused as an update of it.
		placeholder := apiserver.Ref{Group: "apps", Kind: "StatefulSet", Namespace: api.Namespace, Name: api.ControllerName}
		return w.Home.API.Client("kubectl").Delete(placeholder, metav1.DeleteOptions{})
	})
}

func (e *Engine) reconciler() *reconciler.Reconciler { return e.world.ArgoCD.Reconciler }

func (e *Engine) home() *apiserver.Server { return e.world.Home.API }

// Begin moves the checkout to the revision, and refreshes every Application and ApplicationSet.
func (e *Engine) Begin(revision run.Revision) error {
	if e.revision.Found != nil {
		e.changedFiles = revision.Found.Layout.Files.Changed(e.revision.Found.Layout.Files)
	}
	e.revision, e.began = revision, e.world.Loop.Now()
	e.view.MoveTo(revision.Found.Layout.Files)
	e.rendered.clear()
	e.progress.beginStage()
	errs := []error{e.install()}
	for _, object := range e.liveApps() {
		e.considerURLs(object)
		// A change outside these paths arrives late. It does arrive, so it is judged now.
		hard := object.GetAnnotations()[api.AnnotationManifestGeneratePaths] != ""
		errs = append(errs, e.refresh(apiserver.RefTo(object), hard))
	}
	return errors.Join(errs...)
}

func (e *Engine) liveApps() []apiserver.Object {
	return append(e.home().List(api.ApplicationSetKind, ""), e.home().List(api.ApplicationKind, "")...)
}

// Observe follows the apps' progress, and forgets the renders that a write makes stale.
func (e *Engine) Observe(cluster *world.Cluster, change apiserver.Change) {
	ref, isHome := change.Ref, cluster == e.world.Home
	switch {
	case isHome && isApp(ref):
		if change.New != nil && (change.Old == nil || !sameSpec(change.Old, change.New)) {
			e.considerURLs(change.New)
		}
		if ref.GroupKind() == api.ApplicationKind {
			e.progress.observe(change)
		}
	case ref.Kind == string(assume.CRD) && change.Subresource == "",
		isHome && (ref.Namespace == api.Namespace || ref.Group == "gitopsim.dev") && isSetting(change.Latest()):
		e.rendered.clear()
	}
}

func (e *Engine) considerURLs(app apiserver.Object) {
	considerURLs(e.view, app.(*unstructured.Unstructured).Object["spec"], e.revision.Found.Layout.Files)
}

// Refresh asks for a hard refresh, which also drops a cached error.
func (e *Engine) Refresh(app *state.App) error {
	if e.home().Get(app.Ref) == nil {
		return nil
	}
	return e.refresh(app.Ref, true)
}

func (e *Engine) refresh(ref apiserver.Ref, hard bool) error {
	if ref.GroupKind() == api.ApplicationKind {
		if !hard && e.reconciler().RefreshWithoutAnnotation(ref) {
			return nil
		}
		return e.world.ArgoCD.Refresh(ref, hard)
	}
	annotate := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"true"}}}`, api.AnnotationApplicationSetRefresh)
	_, err := e.home().Client("argocd-server").Patch(ref, apiserver.Patch{Type: types.MergePatchType, Data: annotate})
	return err
}

// Assumptions says which URLs were taken for the checkout, where Argo CD is, and which syncs were tried again.
func (e *Engine) Assumptions() []string {
	all := e.view.Assumptions()
	if e.installation.namespace != api.Namespace {
		all = append(all, "Argo CD is installed in the namespace "+e.installation.namespace)
	}
	if names := e.progress.retriedAfterWebhooks; len(names) > 0 {
		all = append(all, "admission webhooks are up before these apps sync, which in a new cluster come too early and get stuck: "+state.List(names))
	}
	return all
}

// IsApp reports whether an object is an Application or an ApplicationSet.
func (*Engine) IsApp(ref apiserver.Ref) bool { return isApp(ref) }

// isApp reports whether an object is an Application or an ApplicationSet.
func isApp(ref apiserver.Ref) bool {
	return ref.GroupKind() == api.ApplicationKind || ref.GroupKind() == api.ApplicationSetKind
}
