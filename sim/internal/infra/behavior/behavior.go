// Package behavior implements the PodBehavior API. It holds the CRD, and merges the PodBehaviors that match a
// pod into a description of what each container does.
package behavior

import (
	"cmp"
	_ "embed" // for the definition
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

//go:embed crd.yaml
var crdYAML []byte

// CRD returns the CustomResourceDefinition of PodBehavior.
func CRD() (*unstructured.Unstructured, error) {
	crd := &unstructured.Unstructured{}
	return crd, yaml.Unmarshal(crdYAML, crd)
}

// Spec is a PodBehavior's spec; crd.yaml describes its fields. An effect that is nil takes its value from
// another matching PodBehavior, or from the default.
type Spec struct {
	Image     string                `json:"image"`
	Namespace string                `json:"namespace"`
	Container string                `json:"container"`
	Selector  *metav1.LabelSelector `json:"selector"`

	ReadyAfter *metav1.Duration   `json:"readyAfter"`
	RunFor     *metav1.Duration   `json:"runFor"`
	StopAfter  *metav1.Duration   `json:"stopAfter"`
	NeverReady *bool              `json:"neverReady"`
	PullFails  *bool              `json:"pullFails"`
	ExitCode   *int32             `json:"exitCode"`
	OOMKilled  *bool              `json:"oomKilled"`
	FailTimes  int                `json:"failTimes"`
	CPU        *resource.Quantity `json:"cpu"`
	Memory     *resource.Quantity `json:"memory"`
	Load       []LoadStep         `json:"load"`
	Logs       []string           `json:"logs"`
}

// LoadStep changes the load some time after the PodBehavior's spec was last changed.
type LoadStep struct {
	After  metav1.Duration    `json:"after"`
	CPU    *resource.Quantity `json:"cpu"`
	Memory *resource.Quantity `json:"memory"`
}

// Behavior is a parsed PodBehavior, with its image pattern and selector compiled.
type Behavior struct {
	Spec
	Name string
	// SpecChangedAt is when the spec was last changed. Load steps are timed from it.
	SpecChangedAt time.Time

	image    *regexp.Regexp
	selector labels.Selector
}

// Parse reads a stored PodBehavior.
func Parse(object *unstructured.Unstructured) (Behavior, error) {
	b := Behavior{Name: object.GetName(), selector: labels.Everything()}
	spec, _ := object.Object["spec"].(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &b.Spec); err != nil {
		return b, fmt.Errorf("spec: %w", err)
	}
	slices.SortStableFunc(b.Load, func(x, y LoadStep) int { return cmp.Compare(x.After.Duration, y.After.Duration) })

	var err error
	if b.Selector != nil {
		if b.selector, err = metav1.LabelSelectorAsSelector(b.Selector); err != nil {
			return b, fmt.Errorf("spec.selector: %w", err)
		}
	}
	if b.Image != "" {
		pattern := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(b.Image))
		if b.image, err = regexp.Compile("^" + pattern + "$"); err != nil {
			return b, fmt.Errorf("spec.image: %w", err)
		}
	}
	return b, nil
}

// SortByPrecedence sorts PodBehaviors so that each overrides the earlier ones: first by how many of image,
// namespace, container and selector they set, and then by name.
func SortByPrecedence(behaviors []Behavior) {
	slices.SortFunc(behaviors, func(a, b Behavior) int {
		return cmp.Or(cmp.Compare(a.specificity(), b.specificity()), cmp.Compare(a.Name, b.Name))
	})
}

func (b *Behavior) specificity() int {
	count := 0
	for _, isSet := range []bool{b.Image != "", b.Namespace != "", b.Container != "", b.Selector != nil} {
		if isSet {
			count++
		}
	}
	return count
}

// loadAt returns the CPU and memory load at a time. Either may be nil.
func (b *Behavior) loadAt(now time.Time) (cpu, memory *resource.Quantity) {
	cpu, memory = b.CPU, b.Memory
	for _, step := range b.Load {
		if !now.Before(b.SpecChangedAt.Add(step.After.Duration)) {
			cpu, memory = cmp.Or(step.CPU, cpu), cmp.Or(step.Memory, memory)
		}
	}
	return cpu, memory
}

// NextLoadStep returns the time until the load next changes, or false if it never will.
func (b *Behavior) NextLoadStep(now time.Time) (time.Duration, bool) {
	for _, step := range b.Load {
		if wait := b.SpecChangedAt.Add(step.After.Duration).Sub(now); wait > 0 {
			return wait, true
		}
	}
	return 0, false
}
