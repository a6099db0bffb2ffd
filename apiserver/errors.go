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

// errStale means that a write is based on outdated state, for example because the store changed while
// admission had released the world lock.
var errStale = errors.New("the object has been modified; please apply your changes to the latest version and try again")

// maxAttempts limits how often a stale write is tried, and how many generated names are tried.
const maxAttempts = 8

// retryIfStale runs a write until it no longer fails with errStale. Any error that it returns is a Status
// error.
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

// withStatus turns a plain error into the 500 Status that Kubernetes returns for it. A Status error is
// returned unchanged.
func withStatus(err error) error {
	if status := apierrors.APIStatus(nil); err == nil || errors.As(err, &status) {
		return err
	}
	return failure(http.StatusInternalServerError, metav1.StatusReasonUnknown, err.Error())
}

var (
	// mapEntry captures the map's path from the path of a map entry, such as "data" from "data[a b]".
	mapEntry = regexp.MustCompile(`^(.*?)\[[^\]]*[^\]0-9][^\]]*\]`)
	// mapField matches the maps whose validation errors do not include the key in the path.
	mapField = regexp.MustCompile(`(?i)(labels|annotations|selector|requests|limits|parameters|hard)$`)
)

// normalizeInvalid sorts the causes of an Invalid error and restores their Kubernetes 1.34 wording. Other
// errors are returned unchanged.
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

// sortCauses sorts the causes that validation found by iterating over a map. For a custom resource, that is
// all of them. Messages end up in stored conditions and Events, so they must be the same on every run.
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

// mapPathOf returns the path of the map whose entry a cause is about, or "" if the cause is not about a map
// entry.
func mapOf(cause metav1.StatusCause) string {
	if match := mapEntry.FindStringSubmatch(cause.Field); match != nil {
		return match[1]
	}
	if mapField.MatchString(cause.Field) && badText(cause) != "" {
		return cause.Field
	}
	return ""
}

// causeSortKey returns a cause's field path. Causes without a field sort last.
func pathOrLast(cause metav1.StatusCause) string {
	if cause.Field == "<nil>" {
		return "\xff"
	}
	return cause.Field
}

// quotedValue returns the invalid value that a cause quotes, if that value is a string.
func badText(cause metav1.StatusCause) string {
	_, rest, _ := strings.Cut(cause.Message, ": ")
	quoted, _ := strconv.QuotedPrefix(rest)
	return quoted
}
