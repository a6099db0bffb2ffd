package expand

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"text/template/parse"
)

// Work is counted in bytes produced, so that a limit is met at the same point on every machine.
const (
	maxPerTemplate = 8 << 20
	maxPerSet      = 256 << 20
	// stepCost is charged for each turn of a loop, call and element.
	stepCost = 16
	maxDepth = 100
)

// ErrTooMuch is the cause of a template's failure to stay within the limits.
var ErrTooMuch = errors.New("gitopsim limits a template to 8 MiB of output and intermediate values, and an ApplicationSet to 256 MiB")

type meter struct{ template, set int }

func (m *meter) start() *output {
	m.template = 0
	return &output{meter: m}
}

func (m *meter) charge(cost int) error {
	m.template += cost + stepCost
	m.set += cost + stepCost
	if m.template > maxPerTemplate || m.set > maxPerSet {
		return ErrTooMuch
	}
	return nil
}

// weigh charges for a whole value. It ends on one that contains itself.
func (m *meter) weigh(v reflect.Value, depth int) error {
	if depth > maxDepth {
		return ErrTooMuch
	}
	switch v.Kind() {
	case reflect.String:
		return m.charge(v.Len())
	case reflect.Interface:
		return m.weigh(v.Elem(), depth)
	case reflect.Slice, reflect.Map:
		for _, element := range v.Seq2() {
			if err := m.weigh(element, depth+1); err != nil {
				return err
			}
		}
	}
	return m.charge(0)
}

type output struct {
	meter *meter
	text  strings.Builder
}

func (o *output) Write(data []byte) (int, error) {
	if err := o.meter.charge(len(data)); err != nil {
		return 0, err
	}
	return o.text.Write(data)
}

// meterLoops starts each loop's body, and the list itself if it may repeat, with
// empty text. Writing that is charged for, so even a silent loop comes to an end.
func meterLoops(list *parse.ListNode, repeats bool) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		var branch *parse.BranchNode
		switch node := node.(type) {
		case *parse.IfNode:
			branch = &node.BranchNode
		case *parse.WithNode:
			branch = &node.BranchNode
		case *parse.RangeNode:
			branch = &node.BranchNode
		default:
			continue
		}
		meterLoops(branch.List, branch.NodeType == parse.NodeRange)
		meterLoops(branch.ElseList, false)
	}
	if repeats {
		list.Nodes = slices.Insert(list.Nodes, 0, parse.Node(&parse.TextNode{NodeType: parse.NodeText}))
	}
}

// metered charges for what a function returns. Package template turns a
// function's panic into an error of the template.
func (m *meter) metered(name string, function any) any {
	inner := reflect.ValueOf(function)
	call := inner.Call
	if inner.Type().IsVariadic() {
		call = inner.CallSlice
	}
	return reflect.MakeFunc(inner.Type(), func(args []reflect.Value) []reflect.Value {
		if forecast(name, args) > maxPerTemplate {
			panic(ErrTooMuch)
		}
		results := call(args)
		if err := m.weigh(results[0], 0); err != nil {
			panic(err)
		}
		return results
	}).Interface()
}

// forecast bounds the result of the functions that could exhaust memory in one call.
func forecast(name string, args []reflect.Value) float64 {
	switch name {
	case "until", "untilStep", "seq":
		return magnitude(args...) * stepCost
	case "randAlpha", "randAlphaNum", "randAscii", "randNumeric", "randBytes":
		return magnitude(args...)
	case "repeat", "join":
		return magnitude(args[0]) * length(args[1])
	case "indent", "nindent":
		return magnitude(args[0]) * float64(strings.Count(args[1].String(), "\n")+1)
	case "replace":
		return length(args[1]) * float64(strings.Count(args[2].String(), args[0].String()))
	case "wrapWith", "regexReplaceAll", "regexReplaceAllLiteral", "mustRegexReplaceAll", "mustRegexReplaceAllLiteral":
		return length(args[1]) * length(args[2])
	}
	return 0
}

// magnitude is the largest of some numbers, lists of numbers and lengths of strings.
func magnitude(values ...reflect.Value) float64 {
	largest := 0.0
	for _, v := range values {
		switch v.Kind() {
		case reflect.Int:
			largest = max(largest, float64(v.Int()), -float64(v.Int()))
		case reflect.Slice:
			for _, element := range v.Seq2() {
				largest = max(largest, magnitude(element))
			}
		default:
			largest = max(largest, length(v))
		}
	}
	return largest
}

func length(v reflect.Value) float64 {
	switch v.Kind() {
	case reflect.Interface:
		return length(v.Elem())
	case reflect.String, reflect.Slice:
		return float64(v.Len())
	}
	return 1
}
