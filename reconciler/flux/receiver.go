package flux

import (
	"errors"
	"fmt"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver"
)

// NotifyPush does what a Receiver does when a git server calls it: it requests a pass of each GitRepository whose URL
// matches, whichever ref has moved.
func (f *Flux) NotifyPush(matchesURL func(url string) bool) (err error) {
	client := f.env.Home.Client("notification-controller")
	for _, repository := range f.activeGitRepositories() {
		if !matchesURL(repository.Spec.URL) {
			continue
		}
		requestedAt := f.env.Now()
		// Several pushes can arrive at one virtual instant, and each needs a new value.
		if last, err := time.Parse(time.RFC3339Nano, repository.Annotations[meta.ReconcileRequestAnnotation]); err == nil && !requestedAt.After(last) {
			requestedAt = last.Add(time.Nanosecond)
		}
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, meta.ReconcileRequestAnnotation, requestedAt.UTC().Format(time.RFC3339Nano))
		_, patchErr := client.Patch(apiserver.RefTo(repository), apiserver.Patch{Type: types.MergePatchType, Data: patch})
		err = errors.Join(err, patchErr)
	}
	return err
}
