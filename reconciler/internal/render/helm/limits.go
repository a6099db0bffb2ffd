package helm

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

const (
	// maxGeneratedNumbers limits how many numbers until, untilStep and seq may generate for one chart.
	maxGeneratedNumbers = 5_000_000
	// maxConcatLength limits the length of a list that concat returns.
	maxConcatLength = 100_000
	// maxStringSize limits the size of a string that one call returns.
	maxStringSize = 32 << 20
)

// sprigFuncs returns Sprig's original functions, some of which this package wraps.
var sprigFuncs = sync.OnceValue(sprig.TxtFuncMap)

// limiter wraps the functions with which a template could loop or allocate without end. A running template cannot be
// stopped from outside, so the wrappers also check the context.
//
// A wrapper fails by panicking, which text/template reports as an error at the call.
type limiter struct {
	ctx       context.Context
	generated float64
}

func limitedFunctions(ctx context.Context) template.FuncMap {
	l := &limiter{ctx: ctx}
	return template.FuncMap{
		"until": func(n int) []int {
			l.count(0, n, 1)
			return sprigFuncs()["until"].(func(int) []int)(n)
		},
		"untilStep": func(start, stop, step int) []int {
			l.count(start, stop, step)
			return sprigFuncs()["untilStep"].(func(int, int, int) []int)(start, stop, step)
		},
		"seq":    l.seq,
		"concat": l.concat,
		"repeat": func(n int, text string) string {
			l.check(float64(n) * float64(len(text)))
			return strings.Repeat(text, n)
		},
		"indent":  l.indent,
		"nindent": func(n int, text string) string { return "\n" + l.indent(n, text) },
		"replace": func(old, with, text string) string {
			l.check(float64(strings.Count(text, old)) * float64(len(with)))
			return strings.ReplaceAll(text, old, with)
		},
		"cat":    func(parts ...any) string { return l.checked(sprigFuncs()["cat"].(func(...any) string)(parts...)) },
		"print":  func(parts ...any) string { return l.checked(fmt.Sprint(parts...)) },
		"printf": func(format string, parts ...any) string { return l.checked(fmt.Sprintf(format, parts...)) },
	}
}

func (l *limiter) count(start, stop, step int) {
	l.check(0)
	if step != 0 {
		steps := (float64(stop) - float64(start)) / float64(step)
		l.generated += max(steps, -steps)
	}
	if l.generated > maxGeneratedNumbers {
		panic("the chart counts past the limit of " + strconv.Itoa(maxGeneratedNumbers) + " numbers")
	}
}

func (l *limiter) seq(bounds ...int) string {
	switch len(bounds) {
	case 1:
		l.count(1, bounds[0], 1)
	case 2:
		l.count(bounds[0], bounds[1], 1)
	case 3:
		l.count(bounds[0], bounds[2], bounds[1])
	}
	return sprigFuncs()["seq"].(func(...int) string)(bounds...)
}

func (l *limiter) concat(lists ...any) any {
	l.check(0)
	joined := sprigFuncs()["concat"].(func(...any) any)(lists...)
	if items, _ := joined.([]any); len(items) > maxConcatLength {
		panic("the list is longer than the limit of " + strconv.Itoa(maxConcatLength) + " items")
	}
	return joined
}

func (l *limiter) indent(n int, text string) string {
	l.check(float64(n)*float64(strings.Count(text, "\n")+1) + float64(len(text)))
	return sprigFuncs()["indent"].(func(int, string) string)(n, text)
}

func (l *limiter) checked(text string) string {
	l.check(float64(len(text)))
	return text
}

// check panics if the render has timed out, or if a string of the given size would be too large.
func (l *limiter) check(size float64) {
	if l.ctx.Err() != nil {
		panic(context.Cause(l.ctx))
	}
	checkStringSize(size)
}

func checkStringSize(size float64) {
	if size > maxStringSize {
		panic(fmt.Sprintf("the string is larger than the limit of %d MiB", maxStringSize>>20))
	}
}
