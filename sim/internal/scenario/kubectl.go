package scenario

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
)

// Named identifies an object the way that kubectl does, such as deployment/web and a namespace.
type Named struct {
	Resource  string `yaml:"resource"`
	Namespace string `yaml:"namespace,omitempty"`
}

func (n Named) validate() error {
	if kind, name, _ := strings.Cut(n.Resource, "/"); kind == "" || name == "" {
		return fmt.Errorf("resource is %q; write it like deployment/web", n.Resource)
	}
	return nil
}

// Resolve returns the object's reference and its API resource. The object need not exist.
func (n Named) Resolve(reader apiserver.Reader) (apiserver.Ref, apiserver.Resource, error) {
	if err := n.validate(); err != nil {
		return apiserver.Ref{}, apiserver.Resource{}, err
	}
	kind, name, _ := strings.Cut(n.Resource, "/")
	resource, ok := reader.Resolve(kind)
	if !ok {
		kind, _, _ = strings.Cut(kind, ".")
		return apiserver.Ref{}, resource, fmt.Errorf("error: the server doesn't have a resource type %q", kind)
	}
	return apiserver.RefIn(resource.Kind.GroupKind(), namespaceFor(resource, n.Namespace), name), resource, nil
}

func namespaceFor(resource apiserver.Resource, given string) string {
	if !resource.Namespaced {
		return ""
	}
	return cmp.Or(given, metav1.NamespaceDefault)
}

// withObject resolves the name and runs work with the world lock held. It formats the error of work as
// kubectl would.
func (n Named) withObject(env stepEnv, manager string, work func(apiserver.Client, apiserver.Ref, apiserver.Resource) error) error {
	return env.write(manager, func(client apiserver.Client) error {
		ref, resource, err := n.Resolve(client.Reader)
		if err != nil {
			return err
		}
		return asKubectl(work(client, ref, resource))
	})
}

// patchStep works like kubectl patch.
type patchStep struct {
	Named       `yaml:",inline"`
	Subresource string `yaml:"subresource,omitempty"`
	// Manager is the field manager. It defaults to kubectl-patch.
	Manager   string     `yaml:"manager,omitempty"`
	Merge     *yamlValue `yaml:"merge,omitempty"`
	Strategic *yamlValue `yaml:"strategic,omitempty"`
	JSON      *yamlValue `yaml:"json,omitempty"`
}

func (p *patchStep) body() (patchType types.PatchType, body *yamlValue, given int) {
	for kind, value := range map[types.PatchType]*yamlValue{
		types.MergePatchType: p.Merge, types.StrategicMergePatchType: p.Strategic, types.JSONPatchType: p.JSON,
	} {
		if value != nil {
			patchType, body, given = kind, value, given+1
		}
	}
	return patchType, body, given
}

func (p *patchStep) validate() error {
	if _, _, given := p.body(); given != 1 {
		return errors.New("give exactly one of merge, strategic and json")
	}
	return p.Named.validate()
}

func (p *patchStep) play(env stepEnv) error {
	patchType, body, _ := p.body()
	data, err := json.Marshal(body.Data)
	if err != nil {
		return err
	}
	return p.withObject(env, cmp.Or(p.Manager, "kubectl-patch"), func(client apiserver.Client, ref apiserver.Ref, resource apiserver.Resource) error {
		version := resource.Kind.GroupVersion().String()
		_, err := client.Patch(ref, apiserver.Patch{Type: patchType, Data: data, APIVersion: version, Subresource: p.Subresource})
		if apierrors.IsUnsupportedMediaType(err) {
			return clientSideError(err, "%s is not supported by %s:", patchType, resource.Kind)
		}
		return err
	})
}

// scaleStep works like kubectl scale.
type scaleStep struct {
	Named    `yaml:",inline"`
	Replicas *int32 `yaml:"replicas"`
}

func (s *scaleStep) validate() error {
	return cmp.Or(s.Named.validate(), require("replicas", s.Replicas != nil))
}

func (s *scaleStep) play(env stepEnv) error {
	return s.withObject(env, "kubectl", func(client apiserver.Client, ref apiserver.Ref, _ apiserver.Resource) error {
		err := client.SetScale(ref, *s.Replicas)
		if err != nil && client.Get(ref) == nil {
			return clientSideError(err, "no objects passed to scale")
		}
		return err
	})
}

// deleteStep works like kubectl delete --wait=false.
type deleteStep struct {
	Named `yaml:",inline"`
	// Cascade is background, foreground or orphan. It defaults to background.
	Cascade string `yaml:"cascade,omitempty"`
}

func (d *deleteStep) propagation() metav1.DeletionPropagation {
	switch d.Cascade {
	case "", "background":
		return metav1.DeletePropagationBackground
	case "foreground":
		return metav1.DeletePropagationForeground
	case "orphan":
		return metav1.DeletePropagationOrphan
	}
	return ""
}

func (d *deleteStep) validate() error {
	if d.propagation() == "" {
		return fmt.Errorf("cascade is %q; use background, foreground or orphan", d.Cascade)
	}
	return d.Named.validate()
}

func (d *deleteStep) play(env stepEnv) error {
	return d.withObject(env, "kubectl", func(client apiserver.Client, ref apiserver.Ref, _ apiserver.Resource) error {
		return client.Delete(ref, metav1.DeleteOptions{PropagationPolicy: ptr.To(d.propagation())})
	})
}
