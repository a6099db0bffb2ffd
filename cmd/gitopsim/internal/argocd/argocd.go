// Package argocd is the argocd command line's app, proj and appset commands,
// with its flags, layout and exit statuses, over a running cluster's JSON routes.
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

// Cluster is the running cluster.
type Cluster interface {
	// Call sends a JSON request and decodes the answer. What the cluster refuses is a [Refusal].
	Call(ctx context.Context, method, path string, request, answer any) error
	// URL is where its dashboard is.
	URL() string
}

// Refusal is an error that the cluster answered with.
type Refusal interface {
	error
	HTTPStatus() int
}

// Exit is the error of a command that has said all that it has to say: the program's exit status.
type Exit int

func (e Exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// The exit statuses of the real program.
const (
	exitFailure Exit = 1  // a wrong command line, a failed sync, a difference
	exitError   Exit = 20 // a refusal, a timeout
)

// fatal is an error that the real program would log before it exits.
type fatal struct {
	status  Exit
	message string
}

func (f fatal) Error() string { return f.message }

func failuref(format string, args ...any) error {
	return fatal{exitFailure, fmt.Sprintf(format, args...)}
}

func errorf(format string, args ...any) error { return fatal{exitError, fmt.Sprintf(format, args...)} }

// Commands returns app, proj and appset, for the program of the given name.
// connect may add flags to the command that it is given.
func Commands(program string, connect func(*cobra.Command) Cluster) []*cobra.Command {
	families := []*cobra.Command{
		family(connect, &cobra.Command{Use: "app", Short: "Manage Argo CD applications", Example: "  argocd app list\n  argocd app sync guestbook"},
			createCommand, listCommand, getCommand, setCommand, unsetCommand, syncCommand, waitCommand, diffCommand,
			manifestsCommand, historyCommand, rollbackCommand, resourcesCommand, terminateCommand, deleteCommand),
		family(connect, &cobra.Command{Use: "proj", Aliases: []string{"project"}, Short: "Manage Argo CD projects", Example: "  argocd proj list"},
			createProjectCommand, listProjectsCommand, getProjectCommand, deleteProjectCommand),
		family(connect, &cobra.Command{Use: "appset", Short: "Look at Argo CD ApplicationSets", Example: "  argocd appset generate set.yaml"},
			listSetsCommand, getSetCommand, generateCommand),
	}
	for _, parent := range families {
		for _, cmd := range append([]*cobra.Command{parent}, parent.Commands()...) {
			cmd.Example = strings.ReplaceAll(cmd.Example, "  argocd ", "  "+program+" ")
		}
	}
	return families
}

// action is what a command does once its flags are parsed.
type action func(s *session, args []string) error

// command is a cobra command without its wiring.
type command struct {
	*cobra.Command
	run action
	// names is the route that lists what its arguments name, if they do.
	names string
}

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
		parent.PersistentFlags().Bool(name, false, "has no effect")
		parent.PersistentFlags().Lookup(name).Hidden = true
	}
	for _, member := range members {
		parent.AddCommand(member().wire(cluster))
	}
	return parent
}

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

func misused(cmd *cobra.Command, err error) error {
	fmt.Fprintf(cmd.ErrOrStderr(), "Error: %v\nUsage: %s\nSee '%s --help'.\n", err, cmd.UseLine(), cmd.CommandPath())
	return exitFailure
}

// conclude logs a fatal error as the real program does. Any other is left to the caller.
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
	_ = log.Encode(map[string]string{"level": "fatal", "msg": failure.message, "time": time.Now().Format(time.RFC3339)}) // there is nowhere else to say it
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
