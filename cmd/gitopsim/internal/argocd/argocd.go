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
)

// Cluster is a client for the running cluster.
type Cluster interface {
	// Call sends a JSON request and decodes the response. If the cluster rejects the request, the error is an
	// [APIError].
	Call(ctx context.Context, method, path string, request, answer any) error
	// URL returns the address of the dashboard.
	URL() string
}

// APIError is an error response from the cluster.
type Refusal interface {
	error
	HTTPStatus() int
}

// ExitStatus is the error of a command that has already printed its output. The program should exit with this
// status and print nothing more.
type Exit int

func (e Exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// The exit statuses of the real argocd CLI.
const (
	exitFailure Exit = 1  // invalid arguments, a failed sync, or a diff that is not empty
	exitError   Exit = 20 // a rejected request or a timeout
)

// fatalError is an error that the real argocd CLI logs at level "fatal" before it exits.
type fatal struct {
	status  Exit
	message string
}

func (f fatal) Error() string { return f.message }

// failuref returns a fatal error with exit status 1.
func failuref(format string, args ...any) error {
	return fatal{exitFailure, fmt.Sprintf(format, args...)}
}

// errorf returns a fatal error with exit status 20.
func errorf(format string, args ...any) error { return fatal{exitError, fmt.Sprintf(format, args...)} }

// Commands returns the app, proj and appset commands, whose examples use the given program name. connect may
// add flags to the command that it is given.
func Commands(program string, connect func(*cobra.Command) Cluster) []*cobra.Command {
	families := []*cobra.Command{
		family(connect, &cobra.Command{Use: "app", Short: "Manage Argo CD applications", Example: "  argocd app list\n  argocd app sync guestbook"},
			createCommand, listCommand, getCommand, setCommand, unsetCommand, syncCommand, waitCommand, diffCommand,
			manifestsCommand, historyCommand, rollbackCommand, resourcesCommand, terminateCommand, deleteCommand),
		family(connect, &cobra.Command{Use: "proj", Aliases: []string{"project"}, Short: "Manage Argo CD projects", Example: "  argocd proj list"},
			createProjectCommand, listProjectsCommand, getProjectCommand, deleteProjectCommand),
		family(connect, &cobra.Command{Use: "appset", Short: "Inspect Argo CD ApplicationSets", Example: "  argocd appset generate set.yaml"},
			listSetsCommand, getSetCommand, generateCommand),
	}
	for _, parent := range families {
		for _, cmd := range append([]*cobra.Command{parent}, parent.Commands()...) {
			cmd.Example = strings.ReplaceAll(cmd.Example, "  argocd ", "  "+program+" ")
		}
	}
	return families
}

// runFunc runs a command after its flags have been parsed.
type action func(s *session, args []string) error

// command is a subcommand that is not yet connected to a cluster. See [command.build].
type command struct {
	*cobra.Command
	run action
	// listRoute lists the objects that the arguments name, for shell completion. It is empty if the arguments are
	// not names of existing objects.
	names string
}

// commandGroup adds the subcommands to parent, and the connection flags of the real CLI, which are ignored.
func family(connect func(*cobra.Command) Cluster, parent *cobra.Command, members ...func() command) *cobra.Command {
	cluster := connect(parent)
	parent.Args = func(cmd *cobra.Command, args []string) error {
		if err := cobra.NoArgs(cmd, args); err != nil {
			return misused(cmd, err)
		}
		return nil
	}
	parent.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	parent.SetFlagErrorFunc(misused)
	for _, name := range []string{"core", "grpc-web", "insecure", "plaintext"} {
		parent.PersistentFlags().Bool(name, false, "ignored; accepted for compatibility with argocd")
		parent.PersistentFlags().Lookup(name).Hidden = true
	}
	for _, member := range members {
		parent.AddCommand(member().wire(cluster))
	}
	return parent
}

// build returns the cobra command, with argument validation and completion, that runs against the cluster.
func (c command) wire(cluster Cluster) *cobra.Command {
	accepts := c.Args
	c.Args = func(cmd *cobra.Command, args []string) error {
		if err := accepts(cmd, args); err != nil {
			return misused(cmd, err)
		}
		if slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(strings.Split(arg, "/"), "") }) && c.names != "" {
			return misused(cmd, errors.New("a name is empty"))
		}
		return nil
	}
	c.RunE = func(cmd *cobra.Command, args []string) error {
		return conclude(cmd, c.run(newSession(cmd, cluster), args))
	}
	if c.names != "" {
		c.ValidArgsFunction = func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
			return newSession(cmd, cluster).names(c.names), cobra.ShellCompDirectiveNoFileComp
		}
	}
	return c.Command
}

// usageError prints err with the command's usage line, and returns the exit status.
func misused(cmd *cobra.Command, err error) error {
	fmt.Fprintf(cmd.ErrOrStderr(), "Error: %v\nUsage: %s\nSee '%s --help'.\n", err, cmd.UseLine(), cmd.CommandPath())
	return exitFailure
}

// logFatal logs a fatal error or an API error as the real argocd CLI does, and returns the exit status. Any
// other error is returned unchanged.
func conclude(cmd *cobra.Command, err error) error {
	if refusal, ok := errors.AsType[Refusal](err); ok {
		err = errorf("rpc error: code = %s desc = %v", grpcCode(refusal.HTTPStatus()), refusal)
	}
	failure, ok := errors.AsType[fatal](err)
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
