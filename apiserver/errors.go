package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
)

// errStale means that the world moved while admission had given up the turn.
var errStale = errors.New("the object has been modified; please apply your changes to the latest version and try again")

// maxAttempts bounds the retries of a write that keeps finding the world moved.
const maxAttempts = 8

// attempt runs a write until it is no longer stale, and gives its error a Status.
func attempt(q *request, write func() error) error {
	for range maxAttempts {
		if err := write(); !errors.Is(err, errStale) {
			return withStatus(err)
		}
	}
	return conflict(q, errStale)
}

func conflict(q *request, cause error) error {
	return apierrors.NewConflict(q.resource.GroupResource(), q.name, cause)
}

func notFound(q *request) error { return apierrors.NewNotFound(q.resource.GroupResource(), q.name) }

func failure(code int32, reason metav1.StatusReason, message string) *apierrors.StatusError {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: message}}
}

func created() *metav1.Status {
	return &metav1.Status{Status: metav1.StatusSuccess, Code: http.StatusCreated}
}

func errNoRoute() error {
	err := failure(http.StatusNotFound, metav1.StatusReasonNotFound, "the server could not find the requested resource")
	err.ErrStatus.Details = &metav1.StatusDetails{}
	return err
}

func noSuchKind(kind schema.GroupVersionKind) error {
	where := fmt.Sprintf("version %q", kind.GroupVersion())
	if kind.Version == "" {
		where = fmt.Sprintf("group %q", kind.Group)
	}
	return failure(http.StatusNotFound, metav1.StatusReasonNotFound, fmt.Sprintf("no matches for kind %q in %s", kind.Kind, where))
}

// withStatus turns a plain error into what Kubernetes answers for one.
func withStatus(err error) error {
	if status := apierrors.APIStatus(nil); err == nil || errors.As(err, &status) {
		return err
	}
	return failure(http.StatusInternalServerError, metav1.StatusReasonUnknown, err.Error())
}

var (
	// mapEntry matches the path of a map in a path that leads into it, such as "data[a b]".
	mapEntry = regexp.MustCompile(`^(.*?)\[[^\]]*[^\]0-9][^\]]*\]`)
	// mapField matches the maps whose faults are reported without the key in the path.
	mapField = regexp.MustCompile(`(?i)(labels|annotations|selector|requests|limits|parameters|hard)$`)
)

// restated gives an Invalid error's causes a fixed order and their familiar words.
func restated(err error, resource *catalog.Resource) error {
	var invalid *apierrors.StatusError
	if !errors.As(err, &invalid) || !apierrors.IsInvalid(err) || len(invalid.ErrStatus.Details.Causes) == 0 {
		return err
	}
	details := invalid.ErrStatus.Details
	details.Causes = inFamiliarWords(details.Causes, resource)
	fixOrder(details.Causes, resource.Definition != nil)
	faults := make([]error, len(details.Causes))
	for i, cause := range details.Causes {
		faults[i] = errors.New(cause.Field + ": " + cause.Message)
	}
	kind := schema.GroupKind{Group: details.Group, Kind: details.Kind}
	invalid.ErrStatus.Message = fmt.Sprintf("%s %q is invalid: %v", kind, details.Name, utilerrors.NewAggregate(faults))
	return invalid
}

// fixOrder sorts the causes that validation finds by walking a map, which for a
// custom resource is all of them. Messages reach stored conditions and events,
// so they must be the same on every run.
func fixOrder(causes []metav1.StatusCause, custom bool) {
	for len(causes) > 0 {
		run := 1
		for run < len(causes) && (custom || (mapOf(causes[0]) != "" && mapOf(causes[run]) == mapOf(causes[0]))) {
			run++
		}
		slices.SortStableFunc(causes[:run], func(a, b metav1.StatusCause) int {
			return cmp.Or(cmp.Compare(pathOrLast(a), pathOrLast(b)), cmp.Compare(badText(a), badText(b)))
		})
		causes = causes[run:]
	}
}

// mapOf returns the path of the map that a cause is about an entry of, if any.
func mapOf(cause metav1.StatusCause) string {
	if match := mapEntry.FindStringSubmatch(cause.Field); match != nil {
		return match[1]
	}
	if mapField.MatchString(cause.Field) && badText(cause) != "" {
		return cause.Field
	}
	return ""
}

// pathOrLast keeps at the end the remarks that are about no field.
func pathOrLast(cause metav1.StatusCause) string {
	if cause.Field == "<nil>" {
		return "\xff"
	}
	return cause.Field
}

// badText returns the value that a cause quotes, if that is a string.
func badText(cause metav1.StatusCause) string {
	_, rest, _ := strings.Cut(cause.Message, ": ")
	quoted, _ := strconv.QuotedPrefix(rest)
	return quoted
}
