package app

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/logring"
)

type severity string

const (
	info    severity = "info"
	warning severity = "warning"
)

// logLine has the fields of Argo CD's JSON log, in the same order.
type logLine struct {
	AppNamespace string        `json:"app-namespace,omitempty"`
	Application  string        `json:"application,omitempty"`
	Kind         string        `json:"kind,omitempty"`
	Level        severity      `json:"level"`
	Message      string        `json:"msg"`
	Name         string        `json:"name,omitempty"`
	Namespace    string        `json:"namespace,omitempty"`
	Phase        api.SyncPhase `json:"phase,omitempty"`
	Time         time.Time     `json:"time"`
}

func (c *Controller) logf(app metav1.Object, level severity, format string, args ...any) {
	c.log.Add(logLine{AppNamespace: app.GetNamespace(), Application: app.GetName(), Level: level, Message: fmt.Sprintf(format, args...), Time: c.host.Now()})
}

// logResults logs each resource result that a sync pass added, or whose status or phase it changed. A result
// keeps its index from one pass to the next.
func (c *Controller) logResults(app *application, before, after []api.ResourceResult) {
	for i, row := range after {
		line := logLine{
			AppNamespace: app.Namespace, Application: app.Name, Level: info, Time: c.host.Now(),
			Kind: row.Kind, Namespace: row.Namespace, Name: row.Name, Phase: row.SyncPhase,
		}
		if i >= len(before) {
			line.Message = fmt.Sprintf("Adding resource result, status: '%s', phase: '%s', message: '%s'", row.Status, row.HookPhase, row.Message)
		} else if old := before[i]; old.Status != row.Status || old.HookPhase != row.HookPhase {
			line.Message = fmt.Sprintf("Updating resource result, status: '%s' -> '%s', phase '%s' -> '%s', message '%s' -> '%s'",
				old.Status, row.Status, old.HookPhase, row.HookPhase, old.Message, row.Message)
		} else {
			continue
		}
		c.log.Add(line)
	}
}

// Log returns the most recent lines, oldest first.
func (c *Controller) Log() []apiserver.LogLine {
	var lines []apiserver.LogLine
	for _, line := range c.log.Lines() {
		at := line.Time
		line.Time = at.Truncate(time.Second)
		lines = append(lines, apiserver.LogLine{Time: at, Text: logring.JSON(line)})
	}
	return lines
}
