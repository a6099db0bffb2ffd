package controller

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/logring"
)

type logLevel string

const (
	infoLevel  logLevel = "info"
	errorLevel logLevel = "error"
)

// logLine is a line of a component's log, as it is stored.
type logLine struct {
	Level   logLevel  `json:"level"`
	Time    time.Time `json:"time"`
	Message string    `json:"message"`
	Error   string    `json:"error,omitempty"`
	// Object and Began identify the pass that wrote the line, if a pass did.
	Object        apiserver.Ref `json:"object"`
	Began         time.Time     `json:"began"`
	KeysAndValues []string      `json:"keysAndValues,omitempty"`
}

func (e *Env) logOf(component string) logring.Ring[logLine] {
	return logring.In[logLine](e.Store, "flux/"+component+"/log")
}

func (e *Env) log(component Component, line logLine) {
	line.Time = e.Now()
	e.logOf(component.Name).Add(line)
}

// Info writes a line to the component's log. A value that is a JSON object is written as one.
func (p *Pass[T, S]) Info(message string, keysAndValues ...string) {
	p.log(p.component, logLine{Level: infoLevel, Message: message, Object: p.Ref, Began: p.Began, KeysAndValues: keysAndValues})
}

// Error writes a line with an error to the component's log.
func (p *Pass[T, S]) Error(err error, message string, keysAndValues ...string) {
	p.log(p.component, logLine{Level: errorLevel, Message: message, Error: fmt.Sprint(err), Object: p.Ref, Began: p.Began, KeysAndValues: keysAndValues})
}

// Log returns the most recent lines of the named component's log, oldest first.
func (e *Env) Log(component string) []apiserver.LogLine {
	var lines []apiserver.LogLine
	for _, line := range e.logOf(component).Lines() {
		lines = append(lines, apiserver.LogLine{Time: line.Time, Text: line.format()})
	}
	return lines
}

// format returns the line as a JSON object, with the real controllers' fields in their order.
func (l logLine) format() string {
	var fields []string
	add := func(key string, value any) { fields = append(fields, logring.JSON(key)+":"+logring.JSON(value)) }
	add("level", l.Level)
	add("ts", l.Time.UTC().Format("2006-01-02T15:04:05.000Z"))
	add("msg", l.Message)
	if ref := l.Object; ref.Kind != "" {
		add("controller", strings.ToLower(ref.Kind))
		add("controllerGroup", ref.Group)
		add("controllerKind", ref.Kind)
		add(ref.Kind, map[string]string{"name": ref.Name, "namespace": ref.Namespace})
		add("namespace", ref.Namespace)
		add("name", ref.Name)
		id := sha256.Sum256(fmt.Append(nil, ref, l.Began.UnixNano()))
		add("reconcileID", fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16]))
	}
	for rest := l.KeysAndValues; len(rest) >= 2; rest = rest[2:] {
		if value := rest[1]; strings.HasPrefix(value, "{") && json.Valid([]byte(value)) {
			add(rest[0], json.RawMessage(value))
		} else {
			add(rest[0], value)
		}
	}
	if l.Error != "" {
		add("error", l.Error)
	}
	return "{" + strings.Join(fields, ",") + "}"
}
