package checkout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// The oldest usable git is 2.32, which added GIT_CONFIG_GLOBAL.
const oldestGitMajor, oldestGitMinor = 2, 32

// git runs the git program in one folder with one environment.
type git struct {
	folder string
	env    []string
}

// newGit returns a git that contacts no remote and asks no question.
func newGit(folder string) git {
	g := git{folder: folder, env: slices.DeleteFunc(os.Environ(), isUnwantedVariable)}
	return g.with(
		"LC_ALL=C", "GIT_OPTIONAL_LOCKS=0",
		"GIT_NO_REPLACE_OBJECTS=1",                   // Argo CD does not fetch refs/replace
		"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", // the second stops a git that is too old for the first
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never",
	)
}

// isUnwantedVariable reports whether an environment variable could point git at another
// repository or change its output. A git hook that runs gitopsim sets several of these.
func isUnwantedVariable(variable string) bool {
	wanted := []string{"GIT_CONFIG_", "GIT_ATTR_NOSYSTEM=", "GIT_EXEC_PATH=", "GIT_SSH", "GIT_SSL_", "GIT_HTTP_", "GIT_PROXY_"}
	return strings.HasPrefix(variable, "GIT_") && !hasAnyPrefix(variable, wanted...)
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// with returns a git with more environment variables, which override earlier ones.
func (g git) with(variables ...string) git {
	return git{folder: g.folder, env: slices.Concat(g.env, variables)}
}

// without returns a git that lacks the named environment variables.
func (g git) without(names ...string) git {
	return git{folder: g.folder, env: slices.DeleteFunc(slices.Clone(g.env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(names, name)
	})}
}

func (g git) command(ctx context.Context, args ...string) *exec.Cmd {
	safety := []string{"--no-pager", "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull}
	command := exec.CommandContext(ctx, "git", slices.Concat(safety, args)...)
	command.Dir, command.Env = g.folder, g.env
	command.WaitDelay = 5 * time.Second // ssh can outlive git and keep its pipes open
	return command
}

// run returns a command's output without the final newline.
func (g git) run(args ...string) (string, error) {
	output, err := g.pipe(context.Background(), "", args...)
	return strings.TrimSuffix(output, "\n"), err
}

// runOnPaths gives a command NUL-terminated paths as its input, and returns its NUL-terminated output.
func (g git) runOnPaths(paths []string, args ...string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	output, err := g.pipe(context.Background(), strings.Join(paths, "\x00")+"\x00", args...)
	return splitNUL(output), err
}

func (g git) pipe(ctx context.Context, input string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	command := g.command(ctx, args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := command.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", &gitError{command: args[0], stderr: stderr.String(), cause: err}
	}
	return stdout.String(), nil
}

func splitNUL(output string) []string {
	if output == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(output, "\x00"), "\x00")
}

// checkVersion returns an error if git is missing or too old.
func (g git) checkVersion() error {
	version, err := g.run("version")
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("it is a git repository, and the git program is not on the PATH; install git")
	} else if err != nil {
		return err
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "git version %d.%d", &major, &minor); err == nil &&
		(major < oldestGitMajor || major == oldestGitMajor && minor < oldestGitMinor) {
		return fmt.Errorf("%s is too old; install %d.%d or later", version, oldestGitMajor, oldestGitMinor)
	}
	return nil
}

// gitError is the failure of a git command.
type gitError struct {
	command, stderr string
	cause           error
}

func (e *gitError) Unwrap() error { return e.cause }

func (e *gitError) Error() string {
	var lines []string
	for line := range strings.Lines(e.stderr) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "hint:") {
			lines = append(lines, strings.TrimPrefix(line, "fatal: "))
		}
	}
	if len(lines) == 0 {
		return fmt.Sprintf("git %s: %v", e.command, e.cause)
	}
	return fmt.Sprintf("git %s: %s", e.command, strings.Join(lines, "; "))
}

// isAnswerNo reports whether a command exited with status 1, which is how git's queries answer no.
func isAnswerNo(err error) bool {
	var exit *exec.ExitError
	return errors.As(err, &exit) && exit.ExitCode() == 1
}
