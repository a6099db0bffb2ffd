package kubelet

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// The reasons for a container's waiting and terminated states.
const (
	reasonCreating     = "ContainerCreating"
	reasonInitializing = "PodInitializing"
	reasonPullFailed   = "ErrImagePull"
	reasonPullBackOff  = "ImagePullBackOff"
	reasonInvalidImage = "InvalidImageName"
	reasonConfigError  = "CreateContainerConfigError"
	reasonCrashLoop    = "CrashLoopBackOff"
	reasonCompleted    = "Completed"
	reasonError        = "Error"
	reasonOOMKilled    = "OOMKilled"
)

// podState is what has happened to a pod on its node. The pod's status and logs are both derived from it.
// Every time in it is an age: a duration since Scheduled.
type podState struct {
	Scheduled  time.Time        `json:"scheduled"`
	Containers []containerState `json:"containers"`

	Mounted    bool   `json:"mounted,omitempty"`
	MountError string `json:"mountError,omitempty"`
	IP         string `json:"ip,omitempty"`
	// Initialized is how many init containers have completed or, if they are sidecars, started.
	Initialized int `json:"initialized,omitempty"`

	Deleted  *time.Duration `json:"deleted,omitempty"` // when the pod was told to stop
	Stopped  bool           `json:"stopped,omitempty"`
	TimedOut bool           `json:"timedOut,omitempty"`

	// LoadSource names the PodBehavior whose load this pod shares, if any.
	LoadSource string `json:"shares,omitempty"`
}

type containerState struct {
	Image string `json:"image,omitempty"` // the image of the last attempt
	// Run is the current run or, if it has ended, the final one. If it has not begun, the container is waiting.
	Run      containerRun `json:"run,omitzero"`
	Previous containerRun `json:"previous,omitzero"`
	Restarts int32        `json:"restarts,omitempty"`

	Waiting string        `json:"waiting,omitempty"`
	Message string        `json:"message,omitempty"`
	RetryAt time.Duration `json:"retryAt,omitempty"`
	BackOff time.Duration `json:"backOff,omitempty"` // the most recent delay

	FailedPulls int `json:"failedPulls,omitempty"`
	// Failures counts failed runs. For a container that is never restarted, it counts the earlier pods instead.
	Failures int  `json:"failures,omitempty"`
	Counted  bool `json:"counted,omitempty"` // whether Failures includes the earlier pods yet
}

// containerRun is one run of a container, from start to exit. The zero value has not begun.
type containerRun struct {
	Begun    bool          `json:"begun"`
	Started  time.Duration `json:"started"`
	Ready    bool          `json:"ready,omitempty"`
	WasReady bool          `json:"wasReady,omitempty"`
	Unready  bool          `json:"unready,omitempty"` // the failing readiness probe has been reported
	ReadyAt  time.Duration `json:"readyAt,omitempty"`
	Ended    time.Duration `json:"ended,omitempty"`
	ExitCode int32         `json:"exitCode,omitempty"`
	Reason   string        `json:"reason,omitempty"` // set once the run has ended
}

func (r containerRun) ended() bool   { return r.Reason != "" }
func (r containerRun) running() bool { return r.Begun && !r.ended() }

func (r *containerRun) end(at time.Duration, code int32, reason string) {
	r.Ready, r.Ended, r.ExitCode, r.Reason = false, at, code, reason
}

// phase derives the pod's phase from its containers, the first inits of which are init containers.
func (state *podState) phase(inits int) corev1.PodPhase {
	if state.TimedOut {
		return corev1.PodFailed
	}
	if state.Initialized < inits {
		if state.Stopped || state.Containers[state.Initialized].Run.ExitCode != 0 {
			return corev1.PodFailed
		}
		return corev1.PodPending
	}
	var notStarted, alive, failed bool
	for _, c := range state.Containers[inits:] {
		notStarted = notStarted || (!c.Run.Begun && !c.Previous.Begun)
		alive = alive || !c.Run.ended()
		failed = failed || c.Run.ExitCode != 0
	}
	switch {
	case state.Stopped && alive:
		return corev1.PodFailed
	case notStarted:
		return corev1.PodPending
	case alive:
		return corev1.PodRunning
	case failed:
		return corev1.PodFailed
	}
	return corev1.PodSucceeded
}

// missingDependency reports whether the pod waits for a ConfigMap, a Secret or a claim.
func (state *podState) missingDependency() bool {
	for _, c := range state.Containers {
		if c.Waiting == reasonConfigError {
			return true
		}
	}
	return state.MountError != ""
}
