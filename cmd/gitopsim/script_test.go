package main

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts gitopsim and kubectl on the scripts' PATH. This kubectl is the
// real one, built from its module, so the tests need none installed.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"gitopsim": main, "kubectl": kubectlMain})
}

// TestScript runs testdata/script/*.txtar. Besides testscript's own commands:
//
//	up [FLAG...]    start gitopsim up on a paused clock, offline, and wait until it serves;
//	                later flags win, and all that it prints goes to the file up.log
//	down [-9]       stop it with Ctrl-C, and demand exit status 0; or kill it
func TestScript(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		Setup:         setUpScript,
		UpdateScripts: os.Getenv("UPDATE") != "",
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"up": scriptUp, "down": scriptDown},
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

// start runs cmd and waits until it has written its kubeconfig and its greeting.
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
