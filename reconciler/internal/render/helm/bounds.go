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
	// maxCounted is how many numbers until, untilStep and seq may make in one render.
	maxCounted = 5_000_000
	// maxJoined bounds a list made by concat.
	maxJoined = 100_000
	// maxStringSize bounds a string made by one call.
	maxStringSize = 32 << 20
)

// stock is Sprig's own table, for the functions that are only wrapped here.
var stock = sync.OnceValue(sprig.TxtFuncMap)

// budget watches the functions with which a template can loop or grow without
// end. A template cannot be stopped from outside, so they also watch the time.
//
// They refuse by panicking, which text/template reports as an error at the call.
type budget struct {
	ctx     context.Context
	counted float64
}

func boundedFunctions(ctx context.Context) template.FuncMap {
	b := &budget{ctx: ctx}
	return template.FuncMap{
		"until": func(n int) []int {
			b.count(0, n, 1)
			return stock()["until"].(func(int) []int)(n)
		},
		"untilStep": func(start, stop, step int) []int {
			b.count(start, stop, step)
			return stock()["untilStep"].(func(int, int, int) []int)(start, stop, step)
		},
		"seq":    b.seq,
		"concat": b.concat,
		"repeat": func(n int, text string) string {
			b.allow(float64(n) * float64(len(text)))
			return strings.Repeat(text, n)
		},
		"indent":  b.indent,
		"nindent": func(n int, text string) string { return "\n" + b.indent(n, text) },
		"replace": func(old, with, text string) string {
			b.allow(float64(strings.Count(text, old)) * float64(len(with)))
			return strings.ReplaceAll(text, old, with)
		},
		"cat":    func(parts ...any) string { return b.made(stock()["cat"].(func(...any) string)(parts...)) },
		"print":  func(parts ...any) string { return b.made(fmt.Sprint(parts...)) },
		"printf": func(format string, parts ...any) string { return b.made(fmt.Sprintf(format, parts...)) },
	}
}

func (b *budget) count(start, stop, step int) {
	b.allow(0)
	if step != 0 {
		steps := (float64(stop) - float64(start)) / float64(step)
		b.counted += max(steps, -steps)
	}
	if b.counted > maxCounted {
		panic("the chart counts past the limit of " + strconv.Itoa(maxCounted) + " numbers")
	}
}

func (b *budget) seq(bounds ...int) string {
	switch len(bounds) {
	case 1:
		b.count(1, bounds[0], 1)
	case 2:
		b.count(bounds[0], bounds[1], 1)
	case 3:
		b.count(bounds[0], bounds[2], bounds[1])
	}
	return stock()["seq"].(func(...int) string)(bounds...)
}

func (b *budget) concat(lists ...any) any {
	b.allow(0)
	joined := stock()["concat"].(func(...any) any)(lists...)
	if items, _ := joined.([]any); len(items) > maxJoined {
		panic("the list is longer than the limit of " + strconv.Itoa(maxJoined) + " items")
	}
	return joined
}

func (b *budget) indent(n int, text string) string {
	b.allow(float64(n)*float64(strings.Count(text, "\n")+1) + float64(len(text)))
	return stock()["indent"].(func(int, string) string)(n, text)
}

func (b *budget) made(text string) string {
	b.allow(float64(len(text)))
	return text
}

func (b *budget) allow(size float64) {
	if b.ctx.Err() != nil {
		panic(context.Cause(b.ctx))
	}
	checkStringSize(size)
}

func checkStringSize(size float64) {
	if size > maxStringSize {
		panic(fmt.Sprintf("the string is larger than the limit of %d MiB", maxStringSize>>20))
	}
}
