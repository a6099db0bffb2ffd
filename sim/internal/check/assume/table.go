package assume

import (
	"crypto/sha256"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/infra/kubelet"
)

// Type is a sort of thing that can be assumed. Most are named for their kind.
type Type string

// The types.
const (
	CRD            Type = "CustomResourceDefinition"
	Namespace      Type = "Namespace"
	Secret         Type = "Secret"
	ConfigMap      Type = "ConfigMap"
	ServiceAccount Type = "ServiceAccount"
	Claim          Type = "PersistentVolumeClaim"
	Volume         Type = "PersistentVolume"
	StorageClass   Type = "StorageClass"
	PriorityClass  Type = "PriorityClass"
	RuntimeClass   Type = "RuntimeClass"
	NodePool       Type = "NodePool"
	// An engine reports the needs of these types, and builds their placeholders.
	Project        Type = "AppProject"
	Cluster        Type = "Cluster"
	Setting        Type = "Setting"
	Variable       Type = "Variable"
	GitRepository  Type = "GitRepository"
	OCIRepository  Type = "OCIRepository"
	HelmRepository Type = "HelmRepository"
)

// origin is where things of a type usually come from. It decides what is made of one that a change begins to
// need, and that nothing in git creates.
type origin int

const (
	// outsideGit is guessed, with a warning.
	outsideGit origin = iota
	// inGit is missing, unless the base too needed a guess of this type. Then the change is not judged.
	inGit
	// mostlyInGit is like inGit, but the base's guesses count only if they outnumber what git creates.
	mostlyInGit
	// registered is guessed, with a warning if the base needed such a guess. Otherwise the change is not judged.
	registered
)

type row struct {
	group  string
	origin origin
	// shared is true for what a running cluster has before any app syncs, even if one of its apps deploys it.
	shared bool
	// guess builds the placeholders. A need may bring its own instead.
	guess func(*Assumer, Need, apiserver.Reader) []*unstructured.Unstructured
}

// table has everything that can be assumed.
var table map[Type]row

func init() { // the builders refer back to the table
	source := row{group: "source.toolkit.fluxcd.io", origin: mostlyInGit, shared: true}
	table = map[Type]row{
		CRD:            {group: "apiextensions.k8s.io", shared: true, guess: (*Assumer).guessCRDs},
		Secret:         {guess: placeholder(anyKey)},
		Volume:         {guess: guessVolume},
		StorageClass:   {group: "storage.k8s.io", shared: true, guess: placeholder(fields{"provisioner": "gitopsim.dev/volumes", "volumeBindingMode": "WaitForFirstConsumer", "allowVolumeExpansion": true})},
		PriorityClass:  {group: "scheduling.k8s.io", shared: true, guess: placeholder(fields{"value": int64(0)})},
		RuntimeClass:   {group: "node.k8s.io", shared: true, guess: placeholder(fields{"handler": "assumed"})},
		Setting:        {},
		Variable:       {},
		ConfigMap:      {origin: inGit, guess: placeholder(anyKey)},
		ServiceAccount: {origin: inGit, guess: placeholder(nil)},
		Claim:          {origin: inGit, guess: placeholder(fields{"spec": fields{"accessModes": []any{"ReadWriteMany"}, "resources": fields{"requests": fields{"storage": "1Gi"}}}})},
		Namespace:      {origin: mostlyInGit, shared: true, guess: placeholder(nil)},
		Project:        {group: "argoproj.io", origin: mostlyInGit, shared: true},
		GitRepository:  source,
		OCIRepository:  source,
		HelmRepository: source,
		Cluster:        {origin: registered},
		NodePool:       {origin: registered, guess: guessNodes},
	}
}

// describe words the guess that meets a need.
func (a *Assumer) describe(need Need) string {
	switch ref := need.Target.Ref; {
	case need.Text != "":
		return need.Text
	case need.Type() == CRD:
		return fmt.Sprintf("the CRD of %s is installed and serves %s; %s", ref.Name, need.Version, a.describeSchema(need))
	case need.Type() == NodePool:
		return "there are nodes with " + ref.Name
	case need.Type() == StorageClass:
		return fmt.Sprintf("%s exists and binds on first consumer, although it is not in git", ref)
	default:
		return fmt.Sprintf("%s exists, although it is not in git", ref)
	}
}

type fields = map[string]any

var anyKey = fields{"metadata": fields{"annotations": fields{kubelet.AnyKeyAnnotation: "true"}}}

// AnyKeyObject returns the placeholder for a Secret or a ConfigMap, which counts as having any key.
func AnyKeyObject(ref apiserver.Ref) *unstructured.Unstructured { return NewObject("v1", ref, anyKey) }

func placeholder(content fields) func(*Assumer, Need, apiserver.Reader) []*unstructured.Unstructured {
	return func(_ *Assumer, need Need, _ apiserver.Reader) []*unstructured.Unstructured {
		return []*unstructured.Unstructured{NewObject("v1", need.Target.Ref, content)}
	}
}

// guessVolume returns a volume that fits the claim which names it, and that leaves room for it to grow.
func guessVolume(_ *Assumer, need Need, _ apiserver.Reader) []*unstructured.Unstructured {
	spec := fields{
		"accessModes": []any{"ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany"}, "capacity": fields{"storage": "1Pi"},
		"csi": fields{"driver": "volumes.gitopsim.dev", "volumeHandle": need.Target.Ref.Name},
	}
	for _, claim := range append(ClaimTemplates(need.By), need.By.Unstructured) {
		if specText(claim, "volumeName") != need.Target.Ref.Name {
			continue
		}
		for _, field := range []string{"accessModes", "storageClassName", "volumeMode"} {
			if value, given, _ := unstructured.NestedFieldCopy(claim.Object, "spec", field); given {
				spec[field] = value
			}
		}
	}
	if spec["storageClassName"] == nil {
		spec["storageClassName"] = "standard" // admission gives the claim the default class
	}
	return []*unstructured.Unstructured{NewObject("v1", need.Target.Ref, fields{"spec": spec})}
}

// NewObject returns an object in a version of its group, with the given top-level fields.
func NewObject(version string, ref apiserver.Ref, content map[string]any) *unstructured.Unstructured {
	o := &unstructured.Unstructured{Object: fields{}}
	maps.Copy(o.Object, content)
	o = o.DeepCopy()
	o.SetGroupVersionKind(ref.GroupKind().WithVersion(version))
	o.SetNamespace(ref.Namespace)
	o.SetName(ref.Name)
	return o
}

// ShortHash makes a part of a name out of any text.
func ShortHash(text string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(text))) }
