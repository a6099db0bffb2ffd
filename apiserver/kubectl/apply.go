// Package kubectl does, through an in-process client, what the kubectl commands
// of the same names do on the client's side, with their messages.
package kubectl

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
)

// ApplyOptions are the flags of kubectl apply.
type ApplyOptions struct {
	// ServerSide is --server-side --force-conflicts.
	ServerSide bool
	// Force deletes and recreates an object whose patch conflicts or is invalid.
	Force bool
	// ClientDryRun works the patch out and sends nothing.
	ClientDryRun bool
}

// Apply is kubectl apply for one object, whose namespace is already right. It
// returns the line that kubectl prints: "deployment.apps/web configured".
func Apply(client apiserver.Client, manifest *unstructured.Unstructured, options ApplyOptions) (string, error) {
	panic("contract")
}
