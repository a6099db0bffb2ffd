package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/json"
)

// Kind is Argo Rollouts' Rollout.
var Kind = schema.GroupKind{Group: "argoproj.io", Kind: "Rollout"}

var (
	analysisTemplateKind        = schema.GroupKind{Group: Kind.Group, Kind: "AnalysisTemplate"}
	clusterAnalysisTemplateKind = schema.GroupKind{Group: Kind.Group, Kind: "ClusterAnalysisTemplate"}
)

// Rollout holds the fields of a Rollout that are modelled.
type Rollout struct {
	Spec   Spec   `json:"spec"`
	Status Status `json:"status"`
}

// Parse reads a stored Rollout. A CRD without a schema lets in fields of the wrong type, so it can fail. The
// result then holds the other fields.
func Parse(object *unstructured.Unstructured) (parsed Rollout, err error) {
	data, err := object.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(data, &parsed)
	}
	return parsed, err
}

// Spec is a Rollout's spec.
type Spec struct {
	Replicas                *int32                 `json:"replicas"`
	Selector                *metav1.LabelSelector  `json:"selector"`
	Template                corev1.PodTemplateSpec `json:"template"`
	WorkloadRef             *workloadRef           `json:"workloadRef"`
	MinReadySeconds         int32                  `json:"minReadySeconds"`
	RevisionHistoryLimit    *int32                 `json:"revisionHistoryLimit"`
	Paused                  bool                   `json:"paused"`
	ProgressDeadlineSeconds *int32                 `json:"progressDeadlineSeconds"`
	ProgressDeadlineAbort   bool                   `json:"progressDeadlineAbort"`
	RestartAt               *metav1.Time           `json:"restartAt"`
	RollbackWindow          struct {
		Revisions int `json:"revisions"`
	} `json:"rollbackWindow"`
	Strategy struct {
		Canary    *canary    `json:"canary"`
		BlueGreen *blueGreen `json:"blueGreen"`
	} `json:"strategy"`
}

type workloadRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	ScaleDown  string `json:"scaleDown"`
}

type canary struct {
	Steps                 []canaryStep        `json:"steps"`
	CanaryService         string              `json:"canaryService"`
	StableService         string              `json:"stableService"`
	MaxSurge              *intstr.IntOrString `json:"maxSurge"`
	MaxUnavailable        *intstr.IntOrString `json:"maxUnavailable"`
	Analysis              *analysis           `json:"analysis"`
	DynamicStableScale    bool                `json:"dynamicStableScale"`
	ScaleDownDelaySeconds *int32              `json:"scaleDownDelaySeconds"`
	PingPong              *struct{}           `json:"pingPong"`
	TrafficRouting        *struct {
		MaxTrafficWeight *int32 `json:"maxTrafficWeight"`
	} `json:"trafficRouting"`
}

// maxWeight is the weight at which the canary gets all the traffic.
func (c *canary) maxWeight() int32 {
	if c.TrafficRouting != nil && c.TrafficRouting.MaxTrafficWeight != nil {
		return max(1, *c.TrafficRouting.MaxTrafficWeight)
	}
	return 100
}

type canaryStep struct {
	SetWeight      *int32       `json:"setWeight,omitempty"`
	Pause          *pause       `json:"pause,omitempty"`
	SetCanaryScale *canaryScale `json:"setCanaryScale,omitempty"`
	Analysis       *analysis    `json:"analysis,omitempty"`
	Experiment     *struct{}    `json:"experiment,omitempty"`
	SetHeaderRoute *struct{}    `json:"setHeaderRoute,omitempty"`
	SetMirrorRoute *struct{}    `json:"setMirrorRoute,omitempty"`
	Plugin         *struct{}    `json:"plugin,omitempty"`
}

type pause struct {
	// Duration is a number of seconds, or text such as "10m". Without it, the pause lasts until a person ends it.
	Duration *intstr.IntOrString `json:"duration,omitempty"`
}

func (p *pause) length() (time.Duration, error) {
	text := p.Duration.String()
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	length, err := time.ParseDuration(text)
	if err == nil && length < 0 {
		err = fmt.Errorf("%s is negative", text)
	}
	return length, err
}

// canaryScale sizes the canary apart from its share of the traffic. If it sets neither field, the size follows
// the traffic again.
type canaryScale struct {
	Weight   *int32 `json:"weight,omitempty"`
	Replicas *int32 `json:"replicas,omitempty"`
}

type analysis struct {
	Templates []struct {
		TemplateName string `json:"templateName"`
		ClusterScope bool   `json:"clusterScope"`
	} `json:"templates"`
	StartingStep int `json:"startingStep,omitempty"`
}

type blueGreen struct {
	ActiveService         string    `json:"activeService"`
	PreviewService        string    `json:"previewService"`
	PreviewReplicaCount   *int32    `json:"previewReplicaCount"`
	AutoPromotionEnabled  *bool     `json:"autoPromotionEnabled"`
	AutoPromotionSeconds  int32     `json:"autoPromotionSeconds"`
	ScaleDownDelaySeconds *int32    `json:"scaleDownDelaySeconds"`
	PrePromotionAnalysis  *analysis `json:"prePromotionAnalysis"`
	PostPromotionAnalysis *analysis `json:"postPromotionAnalysis"`
}

// Phase sums up a Rollout's status.
type Phase string

// The phases.
const (
	Healthy     Phase = "Healthy"
	Progressing Phase = "Progressing"
	Paused      Phase = "Paused"
	Degraded    Phase = "Degraded"
)

// Status is a Rollout's status. People write to it too: clearing PauseConditions promotes by one step,
// PromoteFull skips all the steps, and Abort returns to the stable version.
type Status struct {
	ObservedGeneration         string `json:"observedGeneration,omitempty"`
	WorkloadObservedGeneration string `json:"workloadObservedGeneration,omitempty"`
	Phase                      Phase  `json:"phase,omitempty"`
	Message                    string `json:"message,omitempty"`

	CurrentPodHash   string `json:"currentPodHash,omitempty"`
	StableRS         string `json:"stableRS,omitempty"`
	CurrentStepHash  string `json:"currentStepHash,omitempty"`
	CurrentStepIndex *int   `json:"currentStepIndex,omitempty"`

	PauseConditions []pauseCondition `json:"pauseConditions,omitempty"`
	ControllerPause bool             `json:"controllerPause,omitempty"`
	PromoteFull     bool             `json:"promoteFull,omitempty"`
	Abort           bool             `json:"abort,omitempty"`
	AbortedAt       *metav1.Time     `json:"abortedAt,omitempty"`

	Replicas          int32  `json:"replicas,omitempty"`
	UpdatedReplicas   int32  `json:"updatedReplicas,omitempty"`
	ReadyReplicas     int32  `json:"readyReplicas,omitempty"`
	AvailableReplicas int32  `json:"availableReplicas,omitempty"`
	HPAReplicas       int32  `json:"HPAReplicas,omitempty"`
	Selector          string `json:"selector,omitempty"`

	BlueGreen struct {
		ActiveSelector  string `json:"activeSelector,omitempty"`
		PreviewSelector string `json:"previewSelector,omitempty"`
	} `json:"blueGreen"`
	Conditions []condition `json:"conditions,omitempty"`
}

type pauseCondition struct {
	Reason    string      `json:"reason"`
	StartTime metav1.Time `json:"startTime"`
}

type condition struct {
	Type               string                 `json:"type"`
	Status             corev1.ConditionStatus `json:"status"`
	Reason             string                 `json:"reason"`
	Message            string                 `json:"message"`
	LastUpdateTime     metav1.Time            `json:"lastUpdateTime"`
	LastTransitionTime metav1.Time            `json:"lastTransitionTime"`
}

// condition returns the condition of a type, or the zero value.
func (s *Status) condition(conditionType string) condition {
	if i := slices.IndexFunc(s.Conditions, func(c condition) bool { return c.Type == conditionType }); i >= 0 {
		return s.Conditions[i]
	}
	return condition{}
}

// InvalidSpec returns why the controller refuses the Rollout's spec, or "".
func (s *Status) InvalidSpec() string { return s.condition(invalidSpec).Message }

func seconds(value *int32, otherwise int32) time.Duration {
	return time.Duration(*cmp.Or(value, &otherwise)) * time.Second
}
