package behavior

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// ContainerBehavior is what one container does, merged from all matching PodBehaviors. A nil field means the
// default.
type ContainerBehavior struct {
	ReadyAfter, RunFor, StopAfter *metav1.Duration

	NeverReady bool
	Pull       Failure
	Exit       Failure
	ExitCode   int32
	OOM        Failure
	Memory     *resource.Quantity
	Logs       []string
}

// Failure describes a failing image pull or container run. The zero value never fails.
type Failure struct {
	Source string // the name of the PodBehavior that causes the failure
	Times  int    // how many attempts fail; 0 means all
}

// AppliesAfter reports whether the next attempt fails, given the number of attempts that have failed already.
func (f Failure) AppliesAfter(failures int) bool {
	return f.Source != "" && (f.Times == 0 || failures < f.Times)
}

// Permanent reports whether every attempt fails.
func (f Failure) Permanent() bool { return f.Source != "" && f.Times == 0 }

// Load is a CPU load that is divided among the matching pods. The zero value is no load.
type Load struct {
	Source    string // the name of the PodBehavior that sets the load
	Total     resource.Quantity
	Container int // the index of the container that uses the CPU
}

// Resolved is what a pod does, merged from all matching PodBehaviors.
type Resolved struct {
	// Containers has the same order as the result of [Containers].
	Containers []ContainerBehavior
	Load       Load
}

// Containers lists a pod's init containers, followed by its regular containers.
func Containers(pod *corev1.Pod) []*corev1.Container {
	all := make([]*corev1.Container, 0, len(pod.Spec.InitContainers)+len(pod.Spec.Containers))
	for i := range pod.Spec.InitContainers {
		all = append(all, &pod.Spec.InitContainers[i])
	}
	for i := range pod.Spec.Containers {
		all = append(all, &pod.Spec.Containers[i])
	}
	return all
}

// Resolve merges the PodBehaviors that match a pod. They must be sorted by [SortByPrecedence].
func Resolve(pod *corev1.Pod, sorted []Behavior, now time.Time) Resolved {
	resolved := Resolved{Containers: make([]ContainerBehavior, len(pod.Spec.InitContainers)+len(pod.Spec.Containers))}
	for i := range sorted {
		if matched := sorted[i].matchingContainers(pod); len(matched) > 0 {
			resolved.merge(&sorted[i], matched, len(pod.Spec.InitContainers), now)
		}
	}
	return resolved
}

// Matches reports whether the PodBehavior applies to any container of a pod.
func (b *Behavior) Matches(pod *corev1.Pod) bool { return len(b.matchingContainers(pod)) > 0 }

// matchingContainers returns the indexes of the containers that match, in ascending order.
func (b *Behavior) matchingContainers(pod *corev1.Pod) []int {
	if (b.Namespace != "" && b.Namespace != pod.Namespace) || !b.selector.Matches(labels.Set(pod.Labels)) {
		return nil
	}
	var matched []int
	for i, container := range Containers(pod) {
		if (b.Container == "" || b.Container == container.Name) && (b.image == nil || b.image.MatchString(container.Image)) {
			matched = append(matched, i)
		}
	}
	return matched
}

func (r *Resolved) merge(b *Behavior, matched []int, inits int, now time.Time) {
	for _, i := range matched {
		b.setFailure(&r.Containers[i].Pull, b.PullFails)
	}
	// Init containers often use the application's image. Apart from pull failures, a PodBehavior therefore
	// applies to them only if it matches no regular container.
	if first := slices.IndexFunc(matched, func(i int) bool { return i >= inits }); first >= 0 {
		matched = matched[first:]
		if b.Container == "" {
			for i := inits; i < len(r.Containers); i++ {
				b.setTimes(&r.Containers[i])
			}
		}
	}
	for _, i := range matched {
		b.setTimes(&r.Containers[i])
		b.setOutcome(&r.Containers[i])
	}
	cpu, memory := b.loadAt(now)
	if cpu != nil {
		r.Load = Load{Source: b.Name, Total: *cpu, Container: matched[0]}
	}
	override(&r.Containers[matched[0]].Memory, memory)
}

func (b *Behavior) setTimes(c *ContainerBehavior) {
	override(&c.ReadyAfter, b.ReadyAfter)
	override(&c.RunFor, b.RunFor)
	override(&c.StopAfter, b.StopAfter)
}

func (b *Behavior) setOutcome(c *ContainerBehavior) {
	if b.NeverReady != nil {
		c.NeverReady = *b.NeverReady
	}
	if b.ExitCode != nil {
		c.ExitCode = *b.ExitCode
		b.setFailure(&c.Exit, new(c.ExitCode != 0))
	}
	b.setFailure(&c.OOM, b.OOMKilled)
	if b.Logs != nil {
		c.Logs = b.Logs
	}
}

func (b *Behavior) setFailure(failure *Failure, on *bool) {
	switch {
	case on == nil:
	case *on:
		*failure = Failure{Source: b.Name, Times: b.FailTimes}
	default:
		*failure = Failure{}
	}
}

func override[T any](field **T, value *T) {
	if value != nil {
		*field = value
	}
}
