package ssa

import (
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
)

// DeleteError has the errors of the objects that could not be deleted.
type DeleteError struct {
	Remaining []Entry
	Errors    []error // an *ObjectError for each of Remaining
}

func (e *DeleteError) Error() string {
	var text strings.Builder
	for _, err := range e.Errors {
		text.WriteString(err.Error() + ";")
	}
	return "delete failed, errors: " + text.String()
}

func (e *DeleteError) Unwrap() []error { return e.Errors }

// DeleteAll deletes a Kustomization's objects, and does not wait for them to go. It skips those that have opted out
// or that another Kustomization has applied since. It goes on after a failure, and the error is a [*DeleteError].
func DeleteAll(client target.Client, owner apiserver.Ref, entries []Entry) (Changes, error) {
	var changes Changes
	var failed DeleteError
	for _, entry := range slices.SortedFunc(slices.Values(entries), func(a, b Entry) int { return Compare(b.Ref, a.Ref) }) {
		if action, err := deleteOwned(client, owner, entry); err != nil {
			failed.Remaining, failed.Errors = append(failed.Remaining, entry), append(failed.Errors, err)
		} else {
			changes = append(changes, Change{entry, action})
		}
	}
	if len(failed.Errors) > 0 {
		return changes, &failed
	}
	return changes, nil
}

func deleteOwned(client target.Client, owner apiserver.Ref, entry Entry) (Action, error) {
	live, err := client.Stored(entry.Ref, entry.APIVersion())
	switch {
	case apierrors.IsNotFound(err), apimeta.IsNoMatchError(err) && client.RemembersKinds():
		return Deleted, nil
	case err != nil:
		return "", &ObjectError{entry.Ref, "query failed", err}
	case label(live, NameLabel) != owner.Name, label(live, NamespaceLabel) != owner.Namespace,
		pruneDisabled.on(live), reconcileDisabled.on(live), ssaIgnore.on(live):
		return Skipped, nil
	}
	if err := deleteInBackground(client, entry.Ref); err != nil {
		return "", &ObjectError{entry.Ref, "delete failed", err}
	}
	return Deleted, nil
}

func deleteInBackground(client target.Client, ref apiserver.Ref) error {
	return client.Delete(ref, metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationBackground)})
}
