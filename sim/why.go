package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/explain"
	"github.com/gitopsim/gitopsim/sim/internal/scenario"
)

// Question names the object that [Cluster.Why] should explain.
type Question struct {
	// Object is the name of an Application, a Kustomization or a HelmRelease, or KIND/NAME as for kubectl.
	Object string `json:"object"`
	// Namespace may be left out if only one namespace has, or had, an object of that kind and name.
	Namespace string `json:"namespace,omitempty"`
	Cluster   string `json:"cluster,omitempty"`
}

// Explanation gives the causes and effects of an object's last significant change.
type Explanation struct {
	Object apiserver.Ref `json:"object"`
	// Chain leads from the root cause to that change. In a long chain, a Change with Sequence 0 replaces the
	// middle.
	Chain []Change `json:"chain"`
	// Dropped is true if the root cause is older than the journal's oldest entry.
	Dropped bool `json:"dropped"`
	// Effects lists what the change caused.
	Effects []string `json:"effects"`
	// Waiting lists what the object is still waiting for.
	Waiting []string `json:"waiting"`
}

// Why explains who last changed an object, what that change caused, and what the object is waiting for now.
func (c *Cluster) Why(q Question) (answer Explanation, err error) {
	cluster, err := c.world.Cluster(q.Cluster)
	if err != nil {
		return answer, err
	}
	err = c.world.Do(func() (err error) {
		if !strings.Contains(q.Object, "/") {
			if q.Object, err = c.findApp(q.Namespace, q.Object); err != nil {
				return err
			}
		}
		ref, resource, err := scenario.Named{Resource: q.Object, Namespace: q.Namespace}.Resolve(cluster.API.Reader)
		if err != nil {
			return err
		}
		if q.Namespace == "" && resource.Namespaced {
			if ref.Namespace, err = c.findNamespace(cluster.API.Reader, ref); err != nil {
				return err
			}
		}
		explained, found := explain.Why(c.world, cluster, ref)
		if !found {
			return fmt.Errorf("%s %s: %w, now or in the journal; name an app, or any object as KIND/NAME", ref.Kind, ref.Name, ErrNotFound)
		}
		answer = Explanation{Object: ref, Dropped: explained.Dropped, Effects: explained.Effects, Waiting: explained.Waiting}
		for _, entry := range explained.Chain {
			if entry.Sequence == 0 {
				answer.Chain = append(answer.Chain, Change{Text: "…"})
			} else {
				answer.Chain = append(answer.Chain, newChange(entry))
			}
		}
		return nil
	})
	return answer, err
}

// findApp returns KIND/NAME for the app that has a name or, if none has, for the app that last had it. An app of
// the first engine's kind takes precedence.
func (c *Cluster) findApp(namespace, name string) (string, error) {
	isNamed := func(ref apiserver.Ref) bool {
		return ref.Name == name && (namespace == "" || ref.Namespace == namespace)
	}
	defaultKind := c.world.Engines()[0].AppKinds()[0]
	var kinds []schema.GroupKind
	for _, object := range c.world.AppObjects(c.world.Home.API.Reader) {
		if ref := apiserver.RefTo(object); isNamed(ref) {
			kinds = append(kinds, ref.GroupKind())
		}
	}
	if kinds = slices.Compact(kinds); len(kinds) > 1 && kinds[0] != defaultKind {
		return "", fmt.Errorf("both a %s and a %s are named %s; write %s/%[3]s or %[5]s/%[3]s",
			kinds[0].Kind, kinds[1].Kind, name, strings.ToLower(kinds[0].Kind), strings.ToLower(kinds[1].Kind))
	}
	for entry := range c.world.Journal.Backward() {
		if len(kinds) > 0 {
			break
		}
		if _, isApp := c.world.EngineFor(entry.Ref.GroupKind()); isApp && isNamed(entry.Ref) {
			kinds = append(kinds, entry.Ref.GroupKind())
		}
	}
	return append(kinds, defaultKind)[0].String() + "/" + name, nil
}

// findNamespace returns the namespace that has an object of the ref's kind and name or, if none has, the namespace
// that last had such an object.
func (c *Cluster) findNamespace(reader apiserver.Reader, ref apiserver.Ref) (string, error) {
	var namespaces []string
	for _, object := range reader.List(ref.GroupKind(), "") {
		if object.GetName() == ref.Name {
			namespaces = append(namespaces, object.GetNamespace())
		}
	}
	if len(namespaces) > 1 {
		return "", fmt.Errorf("there is a %s %s in each of %s; name the namespace", ref.Kind, ref.Name, strings.Join(namespaces, ", "))
	}
	for entry := range c.world.Journal.Backward() {
		if len(namespaces) > 0 {
			break
		}
		if entry.Ref.GroupKind() == ref.GroupKind() && entry.Ref.Name == ref.Name {
			namespaces = append(namespaces, entry.Ref.Namespace)
		}
	}
	return cmp.Or(append(namespaces, ref.Namespace)...), nil
}
