package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/width"
)

const (
	// progressDelay keeps a quick command from showing anything.
	progressDelay    = time.Second
	progressInterval = 200 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// terminalWidth is 0 for what is not a terminal, or is one that cannot move its cursor.
func terminalWidth(out io.Writer) int {
	file, ok := out.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	const usual = 80
	if columns, _, _ := term.GetSize(int(file.Fd())); columns > 0 {
		return columns
	}
	return usual
}

// progressLine shows the elapsed time, and what a command is doing, in one line of a terminal. It is safe for
// concurrent use.
type progressLine struct {
	out   io.Writer
	began time.Time

	mu             sync.Mutex
	text           string
	timer          *time.Timer
	shown, stopped bool
}

// startProgress shows progress on standard error, if that is a terminal. Whatever else the program then writes there
// erases the line first.
func startProgress(cmd *cobra.Command) *progressLine {
	p := &progressLine{out: cmd.ErrOrStderr(), began: time.Now()}
	if terminalWidth(p.out) > 0 {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.timer = time.AfterFunc(progressDelay, p.draw)
		cmd.Root().SetErr(p)
	}
	return p
}

// set says what is being done. The text may come from a repository.
func (p *progressLine) set(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.text = text
}

func (p *progressLine) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return
	}
	line := fmt.Sprintf("[%s] %s", time.Since(p.began).Truncate(time.Second), plain(p.text))
	fmt.Fprint(p.out, eraseLine+truncateToColumns(line, terminalWidth(p.out)-1))
	p.shown = true
	p.timer.Reset(progressInterval)
}

// Write erases the line, and keeps it away for a while, because the program may be about to exit.
func (p *progressLine) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.timer.Reset(progressDelay)
	return p.out.Write(data)
}

// stop erases the line for good.
func (p *progressLine) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.stopped = true
}

func (p *progressLine) erase() {
	if p.shown {
		fmt.Fprint(p.out, eraseLine)
	}
	p.shown = false
}

// truncateToColumns keeps a text from wrapping, after which only its last line could be erased.
func truncateToColumns(text string, columns int) string {
	for i, r := range text {
		if columns--; width.LookupRune(r).Kind() == width.EastAsianWide || width.LookupRune(r).Kind() == width.EastAsianFullwidth {
			columns--
		}
		if columns < 0 {
			return text[:i]
		}
	}
	return text
}
