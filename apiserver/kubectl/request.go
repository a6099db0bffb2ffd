// Package kubectl does the client-side work of kubectl apply, create, replace and auth reconcile through an
// in-process client, and gives the same messages. It knows nothing about any GitOps engine.
//
// Errors wrap those of the API server, so k8s.io/apimachinery/pkg/api/errors can classify them.
package kubectl

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/gitopsim/gitopsim/apiserver"
)

// ErrStillDeleting means that a forced apply or replace has deleted the old object, but the object is still
// terminating because of a finalizer or a grace period. The real kubectl would wait. Repeat the call once the
// object is gone.
var ErrStillDeleting = errors.New("the old object is still being deleted")

// Stdin is the file name that errors quote for a manifest that kubectl read from standard input.
const Stdin = "STDIN"

// Options are the options that all commands share.
type Options struct {
	// File is the name that errors give to the manifest's file. The default is [Stdin].
	File string
	// CommandName is the program's name in warnings, such as "kubectl". A program that embeds kubectl may
	// leave it empty.
	CommandName string
	// ClientDryRun is --dry-run=client: the command sends no write to the API server.
	ClientDryRun bool
}

// Output is what a command printed.
type Output struct {
	// Stdout has the result, such as "deployment.apps/web configured\n".
	Stdout string
	// Stderr has the warnings.
	Stderr string
}

// request is one run of a command on one manifest.
type request struct {
	Options
	client   apiserver.Client
	manifest *unstructured.Unstructured // a private copy
	resource apiserver.Resource
	ref      apiserver.Ref

	stdout, stderr strings.Builder
}

// run runs a command on a manifest and collects its output.
func run(client apiserver.Client, manifest *unstructured.Unstructured, options Options, command func(*request) error) (Output, error) {
	r, err := newRequest(client, manifest, options)
	if err != nil {
		return Output{}, err
	}
	if err := command(r); err != nil {
		return Output{}, err
	}
	return Output{Stdout: r.stdout.String(), Stderr: r.stderr.String()}, nil
}

// newRequest maps a manifest to a served resource, and defaults or clears its namespace.
func newRequest(client apiserver.Client, manifest *unstructured.Unstructured, options Options) (*request, error) {
	options.File = cmp.Or(options.File, Stdin)
	r := &request{Options: options, client: client, manifest: manifest.DeepCopy()}
	kind := manifest.GroupVersionKind()
	switch {
	case kind.Kind == "":
		return nil, errors.New("error validating data: kind not set")
	case kind.Version == "":
		return nil, errors.New("error validating data: apiVersion not set")
	}
	if err := checkMetadata(manifest); err != nil {
		return nil, fmt.Errorf("unable to decode %q: %w", r.File, err)
	}
	var served bool
	if r.resource, served = client.Resource(kind); !served {
		cause := &meta.NoKindMatchError{GroupKind: kind.GroupKind(), SearchedVersions: []string{kind.Version}}
		return nil, fmt.Errorf("resource mapping not found for name: %q namespace: %q from %q: %w\nensure CRDs are installed first",
			manifest.GetName(), manifest.GetNamespace(), r.File, cause)
	}
	if r.resource.Namespaced {
		r.manifest.SetNamespace(cmp.Or(manifest.GetNamespace(), metav1.NamespaceDefault))
	} else {
		r.manifest.SetNamespace("")
	}
	r.ref = apiserver.RefTo(r.manifest)
	return r, nil
}

// checkMetadata returns an error if a field of the metadata has the wrong type, such as a label that is a boolean.
// kubectl checks this when it reads a file, so a client-side dry run fails too.
func checkMetadata(manifest *unstructured.Unstructured) error {
	text, err := json.Marshal(map[string]any{"metadata": manifest.Object["metadata"]})
	if err != nil {
		return err
	}
	return json.Unmarshal(text, &metav1.PartialObjectMetadata{})
}

// qualifiedKind returns the kind as kubectl prints it, such as "deployment.apps".
func (r *request) qualifiedKind() string { return strings.ToLower(r.ref.GroupKind().String()) }

// printResult prints a result line, such as "deployment.apps/web configured".
func (r *request) printResult(outcome string) {
	switch {
	case r.ClientDryRun:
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

// createObject creates an object. It first clears the resourceVersion, which an exported manifest may still have.
func (r *request) createObject(object *unstructured.Unstructured) (apiserver.Object, error) {
	object.SetResourceVersion("")
	return r.client.Create(object)
}

// deleteObject deletes the object, and leaves its dependents to the garbage collector.
func (r *request) deleteObject() error {
	background := metav1.DeletePropagationBackground
	if err := r.client.Delete(r.ref, metav1.DeleteOptions{PropagationPolicy: &background}); err != nil {
		return err
	}
	if r.client.Get(r.ref) != nil {
		return fmt.Errorf("%v: %w", r.ref, ErrStillDeleting)
	}
	return nil
}
