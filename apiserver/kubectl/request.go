// Package kubectl does, through an in-process client, what the kubectl commands
// of the same names do on the client's side, with their messages.
//
// Results and errors read as they do in Argo CD's sync results: what kubectl
// prints, then ". " and its warnings. An error wraps the server's, so
// k8s.io/apimachinery/pkg/api/errors can still classify it.
package kubectl

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver"
)

// ErrStillDeleting means that a forced apply or replace has deleted the old
// object, but a finalizer or a grace period still holds it. kubectl would wait:
// make the same call again once the object has gone.
var ErrStillDeleting = errors.New("the old object is still being deleted")

// request is one run of a command on one manifest.
type request struct {
	client   apiserver.Client
	manifest *unstructured.Unstructured // a private copy
	resource apiserver.Resource
	ref      apiserver.Ref
	file     string
	pretend  bool // --dry-run=client

	stdout, stderr strings.Builder
}

// run maps the manifest to a served resource, runs a command and gathers what it printed.
func run(client apiserver.Client, manifest *unstructured.Unstructured, clientDryRun bool, command func(*request) error) (string, error) {
	r, err := newRequest(client, manifest)
	if err != nil {
		return "", err
	}
	r.pretend = clientDryRun
	if err := command(r); err != nil {
		return "", shortened{err}
	}
	output := strings.TrimSpace(r.stdout.String())
	if warnings := strings.TrimSpace(r.stderr.String()); warnings != "" {
		output += ". " + warnings
	}
	return output, nil
}

func newRequest(client apiserver.Client, manifest *unstructured.Unstructured) (*request, error) {
	r := &request{client: client, manifest: manifest.DeepCopy(), file: fileFor(manifest)}
	kind := manifest.GroupVersionKind()
	switch {
	case kind.Kind == "":
		return nil, errors.New("error validating data: kind not set")
	case kind.Version == "":
		return nil, errors.New("error validating data: apiVersion not set")
	}
	var served bool
	if r.resource, served = client.Resource(kind); !served {
		cause := &meta.NoKindMatchError{GroupKind: kind.GroupKind(), SearchedVersions: []string{kind.Version}}
		return nil, fmt.Errorf("resource mapping not found for name: %q namespace: %q from %q: %w\nensure CRDs are installed first",
			manifest.GetName(), manifest.GetNamespace(), r.file, cause)
	}
	if r.resource.Namespaced {
		r.manifest.SetNamespace(cmp.Or(manifest.GetNamespace(), metav1.NamespaceDefault))
	} else {
		r.manifest.SetNamespace("")
	}
	r.ref = apiserver.RefTo(r.manifest)
	return r, nil
}

// fileFor names the temporary file in which Argo CD hands kubectl a manifest.
// Errors quote it, so it must be the same on every run.
func fileFor(manifest *unstructured.Unstructured) string {
	return fmt.Sprintf("/dev/shm/%d", crc32.ChecksumIEEE([]byte(apiserver.RefTo(manifest).String())))
}

// qualifiedKind gives "deployment.apps".
func (r *request) qualifiedKind() string { return strings.ToLower(r.ref.GroupKind().String()) }

// report prints a result line: "deployment.apps/web configured".
func (r *request) report(outcome string) {
	switch {
	case r.pretend:
		outcome += " (dry run)"
	case r.client.DryRun:
		outcome += " (server dry run)"
	}
	fmt.Fprintf(&r.stdout, "%s/%s %s\n", r.qualifiedKind(), r.ref.Name, outcome)
}

func (r *request) warnIfDeleting(object metav1.Object) {
	if object.GetDeletionTimestamp() != nil {
		fmt.Fprintf(&r.stderr, "Warning: Detected changes to resource %s which is currently being deleted.\n", r.ref.Name)
	}
}

func (r *request) patch(patchType types.PatchType, data []byte) (apiserver.Object, error) {
	return r.client.Patch(r.ref, apiserver.Patch{
		Type: patchType, Data: data, APIVersion: r.manifest.GetAPIVersion(), Force: patchType == types.ApplyPatchType,
	})
}

// post creates an object, whatever resourceVersion it was exported with.
func (r *request) post(object *unstructured.Unstructured) (apiserver.Object, error) {
	object.SetResourceVersion("")
	return r.client.Create(object)
}

// remove deletes the object, leaving its dependents to the garbage collector.
func (r *request) remove() error {
	background := metav1.DeletePropagationBackground
	if err := r.client.Delete(r.ref, metav1.DeleteOptions{PropagationPolicy: &background}); err != nil {
		return err
	}
	if r.client.Get(r.ref) != nil {
		return fmt.Errorf("%v: %w", r.ref, ErrStillDeleting)
	}
	return nil
}

// printedMap is what Argo CD cuts out of an error, because it may hold a Secret's data.
var printedMap = regexp.MustCompile(`map\[.*\]`)

// shortened is an error without the Go maps that were printed into it.
type shortened struct{ cause error }

func (e shortened) Error() string {
	return printedMap.ReplaceAllString(strings.TrimSpace(e.cause.Error()), "")
}

func (e shortened) Unwrap() error { return e.cause }
