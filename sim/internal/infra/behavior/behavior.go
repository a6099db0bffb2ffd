// Package behavior is the PodBehavior API: its definition, and how the
// behaviours that match a pod add up to what each of its containers does.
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
var definition []byte

// Definition returns the CustomResourceDefinition of PodBehavior.
func Definition() (*unstructured.Unstructured, error) {
	crd := &unstructured.Unstructured{}
	return crd, yaml.Unmarshal(definition, crd)
}

// Spec is a PodBehavior's spec; crd.yaml describes its fields. An effect that
// is nil is left to other behaviours, or to the default.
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
	Load       []Step             `json:"load"`
	Logs       []string           `json:"logs"`
}

// Step is a change of load.
type Step struct {
	After  metav1.Duration    `json:"after"`
	CPU    *resource.Quantity `json:"cpu"`
	Memory *resource.Quantity `json:"memory"`
}

// Behavior is a PodBehavior made ready for matching.
type Behavior struct {
	Spec
	Name string
	// Since is when the spec was last changed, which its load steps count from.
	Since time.Time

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
	slices.SortStableFunc(b.Load, func(x, y Step) int { return cmp.Compare(x.After.Duration, y.After.Duration) })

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

// Rank sorts behaviours so that each overrides those before it: by how many
// ways of matching they give, and then by name.
func Rank(behaviors []Behavior) {
	slices.SortFunc(behaviors, func(a, b Behavior) int {
		return cmp.Or(cmp.Compare(a.specificity(), b.specificity()), cmp.Compare(a.Name, b.Name))
	})
}

func (b *Behavior) specificity() int {
	count := 0
	for _, given := range []bool{b.Image != "", b.Namespace != "", b.Container != "", b.Selector != nil} {
		if given {
			count++
		}
	}
	return count
}

// loadAt returns the load in force, either part of which may be nil.
func (b *Behavior) loadAt(now time.Time) (cpu, memory *resource.Quantity) {
	cpu, memory = b.CPU, b.Memory
	for _, step := range b.Load {
		if !now.Before(b.Since.Add(step.After.Duration)) {
			cpu, memory = cmp.Or(step.CPU, cpu), cmp.Or(step.Memory, memory)
		}
	}
	return cpu, memory
}

// NextStep returns how long it is until the load next changes, if it does.
func (b *Behavior) NextStep(now time.Time) (time.Duration, bool) {
	for _, step := range b.Load {
		if wait := b.Since.Add(step.After.Duration).Sub(now); wait > 0 {
			return wait, true
		}
	}
	return 0, false
}
