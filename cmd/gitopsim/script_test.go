package main

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts gitopsim, argocd and kubectl on the scripts' PATH. This kubectl is the
// real one, built from its module, so the tests need none installed.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"gitopsim": main, "argocd": main, "kubectl": kubectlMain})
}

// TestScript runs testdata/script/*.txtar. Besides testscript's own commands:
//
//	up [FLAG...]    start gitopsim up on a paused clock, offline, and wait until it serves;
//	                the flags override those defaults, and the output goes to the file up.log
//	down [-9]       stop it with Ctrl-C, and require exit status 0; with -9, kill it
//	clone           run the git clone commands that up printed, and set GIT_SERVER to their URLs' prefix
//	replace FILE OLD NEW
//	                replace the first OLD in a file, which must contain it
//	noise FILE SIZE write SIZE bytes of incompressible data
//	status N PROGRAM [ARGUMENT...]
//	                run a program, and require that exit status
func TestScript(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		Setup:         setUpScript,
		UpdateScripts: os.Getenv("UPDATE") != "",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"up": scriptUp, "down": scriptDown, "clone": scriptClone, "replace": scriptReplace, "noise": scriptNoise, "status": scriptStatus,
		},
	})
}

type serverKey struct{}

// server is a running gitopsim up.
type server struct {
	process *os.Process
	exited  chan error
}

func setUpScript(env *testscript.Env) error {
	state := filepath.Join(env.WorkDir, ".gitopsim")
	for name, value := range map[string]string{
		"HOME": filepath.Join(env.WorkDir, ".home"), "GITOPSIM_DIR": state, "KUBECONFIG": filepath.Join(state, kubeconfigFile),
		"GIT_AUTHOR_NAME": "Test", "GIT_AUTHOR_EMAIL": "test@example.com",
		"GIT_COMMITTER_NAME": "Test", "GIT_COMMITTER_EMAIL": "test@example.com",
		"GIT_CONFIG_NOSYSTEM": "1", "GIT_TERMINAL_PROMPT": "0",
	} {
		env.Setenv(name, value)
	}
	s := &server{}
	env.Values[serverKey{}] = s
	env.Defer(func() { _ = s.stop(os.Kill) })
	return nil
}

func scriptUp(ts *testscript.TestScript, _ bool, args []string) {
	log, err := os.Create(ts.MkAbs("up.log"))
	ts.Check(err)
	defer log.Close()
	cmd := exec.Command("gitopsim", append([]string{"up", "--clock", "paused", "--offline"}, args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = ts.MkAbs("."), log, log
	cmd.Env = []string{"HOME=" + ts.Getenv("HOME"), "GITOPSIM_DIR=" + ts.Getenv("GITOPSIM_DIR")}
	ts.Check(ts.Value(serverKey{}).(*server).start(cmd, ts.Getenv("KUBECONFIG"), log.Name()))
}

func scriptDown(ts *testscript.TestScript, _ bool, args []string) {
	s := ts.Value(serverKey{}).(*server)
	if len(args) > 0 {
		_ = s.stop(os.Kill)
		return
	}
	ts.Check(s.stop(syscall.SIGINT))
}

func scriptClone(ts *testscript.TestScript, _ bool, _ []string) {
	commands := regexp.MustCompile(`(?m)^  git clone ((\S+?/git)/\S+)$`).FindAllStringSubmatch(ts.ReadFile("up.log"), -1)
	if len(commands) == 0 {
		ts.Fatalf("up printed no git clone command")
	}
	for _, command := range commands {
		ts.Setenv("GIT_SERVER", command[2])
		ts.Check(ts.Exec("git", "clone", "-q", command[1]))
	}
}

func scriptReplace(ts *testscript.TestScript, _ bool, args []string) {
	before, after, found := strings.Cut(ts.ReadFile(args[0]), args[1])
	if !found {
		ts.Fatalf("%s does not have %q in it", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(before+args[2]+after), 0o600))
}

func scriptNoise(ts *testscript.TestScript, _ bool, args []string) {
	size, err := strconv.Atoi(args[1])
	ts.Check(err)
	noise := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it never fails
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), noise, 0o600))
}

func scriptStatus(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], err)
	}
}

// start runs cmd and waits until it has written its kubeconfig and its startup message.
func (s *server) start(cmd *exec.Cmd, kubeconfig, log string) error {
	if err := os.Remove(kubeconfig); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	s.process, s.exited = cmd.Process, make(chan error, 1)
	go func(exited chan<- error) { exited <- cmd.Wait() }(s.exited)
	for {
		output, _ := os.ReadFile(log)
		if bytes.Contains(output, []byte("Ctrl-C stops")) {
			return nil
		}
		select {
		case err := <-s.exited:
			s.process = nil
			output, _ = os.ReadFile(log)
			return errors.Join(errors.New("gitopsim up ended: "+string(output)), err)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func (s *server) stop(signal os.Signal) error {
	if s.process == nil {
		return errors.New("no cluster is up")
	}
	defer func() { s.process = nil }()
	return errors.Join(s.process.Signal(signal), <-s.exited)
}
