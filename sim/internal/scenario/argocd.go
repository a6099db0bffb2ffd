package scenario

import (
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver"
)

// App names an Application: "web" in the argocd namespace, or "team/web".
type App struct {
	App string `yaml:"app"`
}

func (a App) check() error { return need("app", a.App != "") }

// object is a part of a merge patch.
type object = map[string]any

// patch merges into the Application what build makes of its present content.
func (a App) patch(t target, build func(app object) object) error {
	named := Named{Namespace: "argocd", Resource: "applications.argoproj.io/" + a.App}
	if namespace, name, ok := strings.Cut(a.App, "/"); ok {
		named = Named{Namespace: namespace, Resource: "applications.argoproj.io/" + name}
	}
	t.cluster = t.world.Home
	return named.act(t, "kubectl-patch", func(client apiserver.Client, ref apiserver.Ref, _ apiserver.Resource) error {
		var content object
		if app, ok := client.Get(ref).(*unstructured.Unstructured); ok {
			content = app.Object
		}
		data, err := json.Marshal(build(content))
		if err != nil {
			return err
		}
		_, err = client.Patch(ref, apiserver.Patch{Type: types.MergePatchType, Data: data})
		return err
	})
}

// Refresh sets the refresh annotation, as a webhook does.
type Refresh struct {
	App  `yaml:",inline"`
	Hard bool `yaml:"hard,omitempty"`
}

func (r *Refresh) play(t target) error {
	level := "normal"
	if r.Hard {
		level = "hard"
	}
	return r.patch(t, func(object) object {
		return object{"metadata": object{"annotations": object{"argocd.argoproj.io/refresh": level}}}
	})
}

// Sync requests a manual sync, and does not wait for it.
type Sync struct {
	App    `yaml:",inline"`
	Prune  bool `yaml:"prune,omitempty"`
	DryRun bool `yaml:"dryRun,omitempty"`
	Force  bool `yaml:"force,omitempty"`
}

func (s *Sync) play(t target) error {
	return s.patch(t, func(app object) object {
		policy, _, _ := unstructured.NestedMap(app, "spec", "syncPolicy")
		sync := object{
			"prune": s.Prune, "dryRun": s.DryRun, "syncOptions": policy["syncOptions"],
			"syncStrategy": object{"hook": object{"force": s.Force}},
		}
		return object{
			"operation": object{"initiatedBy": object{"username": "admin"}, "sync": sync, "retry": policy["retry"]},
			"status":    object{"operationState": nil},
		}
	})
}

// Terminate stops the running operation.
type Terminate struct {
	App `yaml:",inline"`
}

func (s *Terminate) play(t target) error {
	return s.patch(t, func(object) object {
		return object{"status": object{"operationState": object{"phase": "Terminating"}}}
	})
}
