package checkout

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// idleTimeout is how long an objectReader keeps its process after the last read.
const idleTimeout = 500 * time.Millisecond

// objectReader reads objects through one "git cat-file --batch" process. The process starts on demand,
// and ends when it is idle or this program exits. An objectReader is safe for concurrent use.
type objectReader struct {
	git git

	mutex   sync.Mutex
	process *catFileProcess // nil while none runs
	idle    *time.Timer
}

func (r *objectReader) read(hash plumbing.Hash) (object plumbing.EncodedObject, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.process == nil {
		if r.process, err = startCatFile(r.git); err != nil {
			return nil, err
		}
		r.idle = time.AfterFunc(idleTimeout, r.stop)
	}
	object, err = r.process.read(hash)
	if err != nil && !errors.Is(err, plumbing.ErrObjectNotFound) {
		return nil, &gitError{command: "cat-file", stderr: r.stopLocked(), cause: err}
	}
	r.idle.Reset(idleTimeout)
	return object, err
}

func (r *objectReader) stop() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.stopLocked()
}

// stopLocked ends the process, if one runs, and returns its error output. The caller must hold the mutex.
func (r *objectReader) stopLocked() (stderr string) {
	process := r.process
	if process == nil {
		return ""
	}
	r.process = nil
	r.idle.Stop()
	process.stdin.Close()
	_, _ = io.Copy(io.Discard, process.stdout) // git may be in the middle of an object
	_ = process.command.Wait()                 // a failure has already shown in a read
	return process.stderr.String()
}

type catFileProcess struct {
	command *exec.Cmd
	stdin   io.WriteCloser
	stdout  *bufio.Reader
	stderr  bytes.Buffer
}

func startCatFile(g git) (p *catFileProcess, err error) {
	p = &catFileProcess{command: g.command(context.Background(), "cat-file", "--batch")}
	p.command.Stderr = &p.stderr
	if p.stdin, err = p.command.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := p.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.stdout = bufio.NewReaderSize(stdout, 64<<10)
	if err := p.command.Start(); err != nil {
		return nil, err
	}
	return p, nil
}

// read asks for one object. Git answers "HASH TYPE SIZE\nCONTENT\n" or "HASH missing\n".
func (p *catFileProcess) read(hash plumbing.Hash) (plumbing.EncodedObject, error) {
	if _, err := fmt.Fprintln(p.stdin, hash); err != nil {
		return nil, err
	}
	header, err := p.stdout.ReadString('\n')
	if err != nil {
		return nil, err
	}
	fields := strings.Fields(header)
	if len(fields) != 3 {
		return nil, plumbing.ErrObjectNotFound
	}
	kind, kindErr := plumbing.ParseObjectType(fields[1])
	size, sizeErr := strconv.ParseInt(fields[2], 10, 64)
	if kindErr != nil || sizeErr != nil {
		return nil, fmt.Errorf("unexpected output %q", header)
	}
	object := &plumbing.MemoryObject{}
	object.SetType(kind)
	if _, err := io.CopyN(object, p.stdout, size); err != nil {
		return nil, err
	}
	_, err = p.stdout.Discard(len("\n"))
	return object, err
}
