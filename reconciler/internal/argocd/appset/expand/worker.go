package expand

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/scriptlimit"
	"github.com/gitopsim/gitopsim/reconciler/internal/worker"
)

// The cost meter sees a value only after a function has made it, and does not see the time that a function takes. So
// all but simple templates run in a worker process.

// maxSimpleLength is the length of the longest simple template.
const maxSimpleLength = 16 << 10

// simpleFunctions change no argument, and have a cost that is proportional to the size of one argument or that
// estimateSize bounds.
var simpleFunctions = strings.Fields(`base default dig dir empty hasKey hasPrefix hasSuffix indent lower nindent normalize replace
	slugify ternary toJson toString toYaml trim trimPrefix trimSuffix trunc upper`)

// word matches a keyword or a function's name, or else a field or a variable with its first character.
var word = regexp.MustCompile(`[.$]?[A-Za-z]\w*`)

// isSimple reports whether a Go template is short, repeats nothing and calls only simple functions.
func isSimple(text string) bool {
	return len(text) <= maxSimpleLength && !slices.ContainsFunc(word.FindAllString(text, -1), func(name string) bool {
		return name == "range" || name == "template" || name == "block" || baseFunctions()[name] != nil && !slices.Contains(simpleFunctions, name)
	})
}

// templateJob is one expansion of a Go template.
type templateJob struct {
	Text    string
	Strict  bool
	Options []string
	Params  typedValue
	Now     time.Time
	State   expanderState
}

// expanderState is what one template's expansion leaves for the next.
type expanderState struct {
	SetCost int
	// Random is the state of the random source, or nil if that has not been seeded.
	Random []byte
}

type templateResult struct {
	Text  string
	State expanderState
	// Params is set if the template has changed them, as the functions set and merge do.
	Params *typedValue
	Err    *templateError
}

// templateError is an error from a worker.
type templateError struct {
	Message string
	IsLimit bool
}

func (e *templateError) Error() string { return e.Message }

func (e *templateError) Is(target error) bool { return e.IsLimit && target == ErrLimitExceeded }

var (
	pool             = worker.NewPool("template", runTemplateJob)
	stoppedTemplates worker.StoppedJobs
)

func init() { pool.ServeIfWorker() }

func (e *Expander) executeInWorker(key parseKey, params Params) (string, error) {
	job := templateJob{key.text, key.strict, e.Options, withTypes(params), e.Now, e.state()}
	var result templateResult
	err := stoppedTemplates.Run([]any{job.Text, job.Strict, job.Options, params}, func() (err error) {
		result, err = pool.Run(scriptlimit.Limits, job, func(*worker.Question) any { return e.Seed() })
		return err
	})
	if _, exceeded := errors.AsType[*worker.LimitError](err); exceeded {
		return "", &templateError{fmt.Sprintf("failed to execute go template %s: the template %v", key.text, err), true}
	} else if err != nil {
		return "", err
	}
	e.setState(result.State)
	if result.Err != nil {
		return "", result.Err
	}
	if result.Params != nil {
		clear(params)
		maps.Copy(params, result.Params.value().(Params))
	}
	return result.Text, nil
}

func runTemplateJob(job templateJob, parent *worker.Parent) templateResult {
	e := &Expander{GoTemplate: true, Options: job.Options, Now: job.Now, Seed: func() (seed uint64) {
		parent.Ask(nil, &seed)
		return seed
	}}
	e.setState(job.State)
	params := job.Params.value().(Params)
	text, err := e.execute(parseKey{job.Text, job.Strict}, params)
	result := templateResult{Text: text, State: e.state()}
	if err != nil {
		result.Err = &templateError{err.Error(), errors.Is(err, ErrLimitExceeded)}
	} else if after := withTypes(params); !reflect.DeepEqual(after, job.Params) {
		result.Params = &after
	}
	return result
}

func (e *Expander) state() expanderState {
	state := expanderState{SetCost: e.meter.set}
	if e.random != nil {
		state.Random, _ = e.random.MarshalBinary() // it never fails
	}
	return state
}

func (e *Expander) setState(state expanderState) {
	if e.meter.set = state.SetCost; state.Random != nil {
		e.random = new(rand.PCG)
		_ = e.random.UnmarshalBinary(state.Random) // the bytes come from MarshalBinary
	}
}
