// Package health decides whether the objects that Flux has applied are healthy, and when a wait for them is over.
//
// The rules are those of the library kstatus, with Flux's own for Jobs and the CEL expressions of healthCheckExprs.
package health

import (
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
)

// Status is an object's health.
type Status string

// The statuses. Only Current is healthy.
const (
	Current     Status = "Current"
	InProgress  Status = "InProgress"
	Failed      Status = "Failed"
	Terminating Status = "Terminating"
	NotFound    Status = "NotFound"
	// Unknown is an object that could not be read, or for which a rule ended in an error.
	Unknown Status = "Unknown"
)

// Result is the health of one object.
type Result struct {
	Ref    apiserver.Ref `json:"ref"`
	Status Status        `json:"status"`
	// Message explains the status, as in "Available: 0/1".
	Message string `json:"message,omitempty"`
	// Error is why the status is Unknown.
	Error string `json:"error,omitempty"`
}

// Name formats a reference as Flux does: "Deployment/shop/web" or "Namespace/shop".
func Name(ref apiserver.Ref) string {
	if ref.Namespace == "" {
		return ref.Kind + "/" + ref.Name
	}
	return ref.Kind + "/" + ref.Namespace + "/" + ref.Name
}

// Checker assesses objects. The zero value has only the built-in rules.
type Checker struct {
	// Skip, if set, is asked in a [Wait] about each object that is not Current. If it returns true, the object is not
	// waited for.
	Skip func(apiserver.Ref) bool
	// StartedJobsAreCurrent uses kstatus's rule for Jobs, and not Flux's, which waits for a Job to end.
	StartedJobsAreCurrent bool
	// Amend, if set, may replace the status that the built-in rules give a live object in [Checker.Check].
	Amend func(live apiserver.Object, status Status) Status
	// custom has the expressions by kind. An empty Kind stands for the rest of its group.
	custom map[schema.GroupKind]expressions
}

// Of assesses an object by its own fields alone.
func (c Checker) Of(object *unstructured.Unstructured, now time.Time) Result {
	ref := apiserver.RefTo(object)
	var result Result
	var err error
	if custom, ok := c.expressionsFor(ref); ok {
		result, err = custom.assess(object)
	} else {
		result, err = c.assessBuiltIn(object, now)
	}
	if err != nil {
		return unreadable(ref, err)
	}
	result.Ref = ref
	return result
}

// Check reads an object and assesses it. For a workload it also reads the pods, as Flux does.
func (c Checker) Check(client target.Client, ref apiserver.Ref, now time.Time) Result {
	stored, err := client.Stored(ref, "")
	if err != nil {
		return unreadable(ref, err)
	}
	_, custom := c.expressionsFor(ref)
	result := c.ofStored(client, stored, custom, now)
	if result.Ref = ref; custom {
		return result
	}
	if result = withPods(client, stored, result); c.Amend != nil {
		result.Status = c.Amend(stored, result.Status)
	}
	return result
}

// storedResults is a shortcut. A stored object never changes, so neither does the answer of a built-in rule for it.
var storedResults = lru.New[apiserver.Object, Result](8192)

func (c Checker) ofStored(client target.Client, stored apiserver.Object, custom bool, now time.Time) Result {
	ref := apiserver.RefTo(stored)
	// The rule for pods reads the time, and there are two rules for Jobs.
	cacheable := shortcuts.Enabled() && !custom && ref.GroupKind() != podKind && ref.GroupKind() != jobKind
	if result, ok := storedResults.Get(stored); ok && cacheable {
		return result
	}
	object, err := client.Read(ref, "")
	if err != nil {
		return unreadable(ref, err)
	}
	result := c.Of(object, now)
	if cacheable {
		storedResults.Put(stored, result, 1)
	}
	return result
}

func unreadable(ref apiserver.Ref, err error) Result {
	if apierrors.IsNotFound(err) {
		return Result{Ref: ref, Status: NotFound, Message: "Resource not found"}
	}
	return Result{Ref: ref, Status: Unknown, Error: err.Error()}
}
