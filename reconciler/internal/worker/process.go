package worker

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"time"
)

const (
	// poolVariable is the environment variable that makes a process a worker of the pool that it names.
	poolVariable = "GITOPSIM_WORKER"
	startTimeout = time.Minute
)

// process is a running worker, as its parent sees it.
type process struct {
	cmd    *exec.Cmd
	stdin  io.Writer
	stdout *bufio.Reader
	// stderr may be read once exited is closed.
	stderr    crashLog
	exited    chan struct{}
	idleTimer *time.Timer
}

// start starts a worker, and waits until it is ready.
func start(pool string) (*process, error) {
	if os.Getenv(poolVariable) != "" {
		// Without this, a program that failed to become a worker would start copies of itself without end.
		return nil, fmt.Errorf("%s is set, which only gitopsim itself may do", poolVariable)
	}
	program, err := Executable()
	if err != nil {
		return nil, err
	}
	p := &process{cmd: exec.Command(program), exited: make(chan struct{})}
	p.cmd.Args = []string{os.Args[0], pool + "-worker"} // the argument is for people who list processes
	p.cmd.Env = append(os.Environ(), poolVariable+"="+pool, "GOTRACEBACK=none")
	p.cmd.Stderr, p.cmd.WaitDelay = &p.stderr, time.Second
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.stdout = bufio.NewReader(stdout)
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // ProcessState has the outcome
		close(p.exited)
	}()
	return p, p.awaitGreeting()
}

// Executable returns the path of the running program.
func Executable() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil // this works even after the program's file has been replaced or deleted
	}
	return os.Executable()
}

func (p *process) awaitGreeting() error {
	defer time.AfterFunc(startTimeout, p.kill).Stop()
	for {
		line, err := p.stdout.ReadString('\n')
		if strings.HasSuffix(line, greeting) {
			return nil
		}
		if err != nil {
			p.stop()
			return errors.New(strings.TrimSpace(fmt.Sprintf("%s\n%s", p.cmd.ProcessState, p.stderr.text)))
		}
	}
}

// exchange sends a message and returns the next one from the worker.
func (p *process) exchange(m message) (message, error) {
	if err := m.writeTo(p.stdin); err != nil {
		return message{}, err
	}
	return readMessage(p.stdout)
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it fails only if the process has already exited
}

// stop ends the process and waits for that.
func (p *process) stop() {
	p.kill()
	<-p.exited
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// crashLine matches the line in which the Go runtime says why a program has crashed.
var crashLine = regexp.MustCompile(`(?m)^(fatal error|panic): .*`)

// failure says why a worker has closed its pipes in the middle of a job.
func (p *process) failure(limits Limits) error {
	defer time.AfterFunc(startTimeout, p.kill).Stop()
	<-p.exited
	status, crash := p.cmd.ProcessState.ExitCode(), string(crashLine.Find(p.stderr.text))
	switch {
	case status == exitMemory, strings.Contains(crash, "out of memory"), strings.Contains(crash, "cannot allocate memory"):
		return limits.memoryError()
	case status == exitTooLarge:
		return errTooLarge
	case crash == "fatal error: stack overflow":
		return limits.stackError()
	case crash != "":
		return &LimitError{"crashed: " + crash}
	}
	return fmt.Errorf("the worker process was ended from outside (%s)", p.cmd.ProcessState)
}

// crashLog keeps the start of a worker's standard error. A worker writes there only when it crashes.
type crashLog struct{ text []byte }

func (l *crashLog) Write(data []byte) (int, error) {
	const maxSize = 64 << 10
	l.text = append(l.text, data[:min(len(data), maxSize-len(l.text))]...)
	return len(data), nil
}
