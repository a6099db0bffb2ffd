// Package resourceops runs kubectl's commands the way Argo CD does, and formats their output and errors as
// they appear in a sync result.
package resourceops

import (
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/apiserver/kubectl"
)

// ApplyOptions are the sync options that affect an apply.
type ApplyOptions struct {
	// ServerSide is ServerSideApply=true.
	ServerSide bool
	// MigrateFrom, if set, is a field manager whose fields are taken over before a server-side apply.
	MigrateFrom string
	// Force is Force=true. See [kubectl.ErrStillDeleting].
	Force bool
	// ClientDryRun sends no write. Such a dry run is a client-side apply even if ServerSide is set.
	ClientDryRun bool
}

// ReplaceOptions are the sync options that affect a replace.
type ReplaceOptions struct {
	// Force is Force=true. See [kubectl.ErrStillDeleting].
	Force bool
	// ClientDryRun sends no write.
	ClientDryRun bool
}

// Apply applies a manifest and returns the message for its sync result. Before a client-side apply of a role
// or binding it runs kubectl auth reconcile, which can recreate a binding whose roleRef has changed.
func Apply(client apiserver.Client, manifest *unstructured.Unstructured, options ApplyOptions) (string, error) {
	flags := kubectl.ApplyOptions{
		Options:    commonOptions(manifest, options.ClientDryRun),
		ServerSide: options.ServerSide && !options.ClientDryRun,
		Force:      options.Force,
	}
	if err := flags.Validate(); err != nil {
		return "", fmt.Errorf("error validating options: %w", err)
	}
	var reconciled string
	var err error
	switch {
	case flags.ServerSide && options.MigrateFrom != "":
		if err = kubectl.MigrateFieldManager(client, manifest, options.MigrateFrom); err != nil {
			ref := apiserver.RefTo(manifest)
			return "", redactedError{fmt.Errorf("%s for %s/%s/%s/%s: %w",
				"Failed to perform client-side apply migration", ref.Group, ref.Kind, ref.Namespace, ref.Name, err)}
		}
	case !flags.ServerSide && manifest.GetAPIVersion() == rbacv1.SchemeGroupVersion.String():
		if reconciled, err = syncMessage(kubectl.AuthReconcile(client, manifest, flags.Options)); err != nil {
			return "", fmt.Errorf("error running kubectl auth reconcile: %w", err)
		}
	}
	applied, err := syncMessage(kubectl.Apply(client, manifest, flags))
	if err != nil {
		return "", err
	}
	return reconciled + applied, nil // Argo CD puts no separator between the two
}

// Create creates a manifest's object and returns the message for its sync result.
func Create(client apiserver.Client, manifest *unstructured.Unstructured, clientDryRun bool) (string, error) {
	return syncMessage(kubectl.Create(client, manifest, commonOptions(manifest, clientDryRun)))
}

// Replace replaces a manifest's object and returns the message for its sync result.
func Replace(client apiserver.Client, manifest *unstructured.Unstructured, options ReplaceOptions) (string, error) {
	flags := kubectl.ReplaceOptions{Options: commonOptions(manifest, options.ClientDryRun), Force: options.Force}
	return syncMessage(kubectl.Replace(client, manifest, flags))
}

// Preview returns the object that a server-side apply would produce, for a server-side diff.
func Preview(client apiserver.Client, manifest *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	predicted, err := kubectl.Preview(client, manifest)
	if err != nil {
		// kubectl.Preview takes no options, so its errors name standard input instead of Argo CD's file.
		message := strings.Replace(err.Error(), "from "+strconv.Quote(kubectl.Stdin), "from "+strconv.Quote(tempFile(manifest)), 1)
		return nil, redactedError{errors.New(message)}
	}
	return predicted, nil
}

// commonOptions leaves CommandName empty as Argo CD does, so warnings read "required by  apply".
func commonOptions(manifest *unstructured.Unstructured, clientDryRun bool) kubectl.Options {
	return kubectl.Options{File: tempFile(manifest), ClientDryRun: clientDryRun}
}

// tempFile returns the name of the temporary file in which Argo CD passes a manifest to kubectl. Errors quote
// the name, so it must be the same in every run.
func tempFile(manifest *unstructured.Unstructured) string {
	return fmt.Sprintf("/dev/shm/%d", crc32.ChecksumIEEE([]byte(apiserver.RefTo(manifest).String())))
}

// syncMessage formats a command's result as Argo CD does: the output, then ". " and any warnings.
func syncMessage(output kubectl.Output, err error) (string, error) {
	if err != nil {
		return "", redactedError{err}
	}
	message := strings.TrimSpace(output.Stdout)
	if warnings := strings.TrimSpace(output.Stderr); warnings != "" {
		message += ". " + warnings
	}
	return message, nil
}

// printedMap matches a Go map that was printed into an error.
var printedMap = regexp.MustCompile(`map\[.*\]`)

// redactedError is an error without its printed maps. Argo CD removes them because they may hold a Secret's data.
type redactedError struct{ cause error }

func (e redactedError) Error() string {
	return printedMap.ReplaceAllString(strings.TrimSpace(e.cause.Error()), "")
}

func (e redactedError) Unwrap() error { return e.cause }
