// Package argocd implements the app, proj and appset commands of the argocd CLI, with the same flags, output
// and exit statuses. The commands call the JSON routes of a running cluster.
package argocd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/cli"
)

// Cluster is a client for the running cluster.
type Cluster interface {
	// Call sends a JSON request and decodes the response. If the cluster rejects the request, the error is an
	// [APIError].
	Call(ctx context.Context, method, path string, request, response any) error
	// URL returns the address of the dashboard.
	URL() string
}

// APIError is an error response from the cluster.
type APIError interface {
	error
	HTTPStatus() int
}

// The exit statuses of the real argocd CLI.
const (
	exitFailure cli.ExitStatus = 1  // invalid arguments, a failed sync, or a diff that is not empty
	exitError   cli.ExitStatus = 20 // a rejected request or a timeout
)

// fatalError is an error that the real argocd CLI logs at level "fatal" before it exits.
type fatalError struct {
	status  cli.ExitStatus
	message string
}

func (f fatalError) Error() string { return f.message }

// failuref returns a fatal error with exit status 1.
func failuref(format string, args ...any) error {
	return fatalError{exitFailure, fmt.Sprintf(format, args...)}
}

// errorf returns a fatal error with exit status 20.
func errorf(format string, args ...any) error {
	return fatalError{exitError, fmt.Sprintf(format, args...)}
}

// Commands returns the app, proj and appset commands, whose examples use the given program name. connect may
// add flags to the command that it is given.
func Commands(program string, connect func(*cobra.Command) Cluster) []*cobra.Command {
	groups := []*cobra.Command{
		commandGroup(connect, &cobra.Command{Use: "app", Short: "Manage Argo CD applications", Example: "  argocd app list\n  argocd app sync guestbook"},
			createCommand, listCommand, getCommand, setCommand, unsetCommand, syncCommand, waitCommand, diffCommand,
			manifestsCommand, historyCommand, rollbackCommand, resourcesCommand, terminateCommand, deleteCommand),
		commandGroup(connect, &cobra.Command{Use: "proj", Aliases: []string{"project"}, Short: "Manage Argo CD projects", Example: "  argocd proj list"},
			createProjectCommand, listProjectsCommand, getProjectCommand, deleteProjectCommand),
		commandGroup(connect, &cobra.Command{Use: "appset", Short: "Inspect Argo CD ApplicationSets", Example: "  argocd appset generate set.yaml"},
			listAppSetsCommand, getAppSetCommand, generateCommand),
	}
	for _, parent := range groups {
		for _, cmd := range append([]*cobra.Command{parent}, parent.Commands()...) {
			cmd.Example = strings.ReplaceAll(cmd.Example, "  argocd ", "  "+program+" ")
		}
	}
	return groups
}

// runFunc runs a command after its flags have been parsed.
type runFunc func(s *session, args []string) error

// command is a subcommand that is not yet connected to a cluster. See [command.build].
type command struct {
	*cobra.Command
	run runFunc
	// listRoute lists the objects that the arguments name, for shell completion. It is empty if the arguments are
	// not names of existing objects.
	listRoute string
}

// commandGroup adds the subcommands to parent, and the connection flags of the real CLI, which are ignored.
func commandGroup(connect func(*cobra.Command) Cluster, parent *cobra.Command, subcommands ...func() command) *cobra.Command {
	cluster := connect(parent)
	parent.Args = func(cmd *cobra.Command, args []string) error {
		if err := cobra.NoArgs(cmd, args); err != nil {
			return usageError(cmd, err)
		}
		return nil
	}
	parent.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	parent.SetFlagErrorFunc(usageError)
	for _, name := range []string{"core", "grpc-web", "insecure", "plaintext"} {
		parent.PersistentFlags().Bool(name, false, "ignored; accepted for compatibility with argocd")
		parent.PersistentFlags().Lookup(name).Hidden = true
	}
	for _, subcommand := range subcommands {
		parent.AddCommand(subcommand().build(cluster))
	}
	return parent
}

// build returns the cobra command, with argument validation and completion, that runs against the cluster.
func (c command) build(cluster Cluster) *cobra.Command {
	validateArgs := c.Args
	c.Args = func(cmd *cobra.Command, args []string) error {
		if err := validateArgs(cmd, args); err != nil {
			return usageError(cmd, err)
		}
		if slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(strings.Split(arg, "/"), "") }) && c.listRoute != "" {
			return usageError(cmd, errors.New("a name is empty"))
		}
		return nil
	}
	c.RunE = func(cmd *cobra.Command, args []string) error {
		return logFatal(cmd, c.run(newSession(cmd, cluster), args))
	}
	if c.listRoute != "" {
		c.ValidArgsFunction = func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
			return newSession(cmd, cluster).completionNames(c.listRoute), cobra.ShellCompDirectiveNoFileComp
		}
	}
	return c.Command
}

// usageError prints err with the command's usage line, and returns the exit status.
func usageError(cmd *cobra.Command, err error) error {
	fmt.Fprintf(cmd.ErrOrStderr(), "Error: %v\nUsage: %s\nSee '%s --help'.\n", err, cmd.UseLine(), cmd.CommandPath())
	return exitFailure
}

// logFatal logs a fatal error or an API error as the real argocd CLI does, and returns the exit status. Any
// other error is returned unchanged.
func logFatal(cmd *cobra.Command, err error) error {
	if apiErr, ok := errors.AsType[APIError](err); ok {
		err = errorf("rpc error: code = %s desc = %v", grpcCode(apiErr.HTTPStatus()), apiErr)
	}
	failure, ok := errors.AsType[fatalError](err)
	if !ok {
		return err
	}
	log := json.NewEncoder(cmd.ErrOrStderr())
	log.SetEscapeHTML(false)
	_ = log.Encode(map[string]string{"level": "fatal", "msg": failure.message, "time": time.Now().Format(time.RFC3339)}) // a failed write to stderr cannot be reported
	return failure.status
}

func grpcCode(status int) string {
	switch status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		return "InvalidArgument"
	case http.StatusForbidden:
		return "PermissionDenied"
	case http.StatusNotFound:
		return "NotFound"
	case http.StatusConflict:
		return "Aborted"
	case http.StatusPreconditionFailed:
		return "FailedPrecondition"
	}
	return "Unknown"
}
