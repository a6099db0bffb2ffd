package expand

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"text/template/parse"
)

// Cost is measured in bytes produced, not in time, so that a template reaches a limit at the same point on
// every machine.
const (
	maxPerTemplate = 8 << 20
	maxPerSet      = 256 << 20
	// stepCost is charged for each loop iteration, function call and element.
	stepCost = 16
	maxDepth = 100
)

// ErrLimitExceeded is the error of a template that exceeds the limits.
var ErrLimitExceeded = errors.New("gitopsim limits a template to 8 MiB of output and intermediate values, and an ApplicationSet to 256 MiB")

// costMeter holds the cost so far of the current template and of the whole ApplicationSet.
type costMeter struct{ template, set int }

// start resets the cost of the current template, and returns the writer for its output.
func (m *costMeter) start() *meteredWriter {
	m.template = 0
	return &meteredWriter{meter: m}
}

func (m *costMeter) charge(cost int) error {
	m.template += cost + stepCost
	m.set += cost + stepCost
	if m.template > maxPerTemplate || m.set > maxPerSet {
		return ErrLimitExceeded
	}
	return nil
}

// chargeValue charges for a value and everything in it. The depth limit stops it on a cyclic value.
func (m *costMeter) chargeValue(v reflect.Value, depth int) error {
	if depth > maxDepth {
		return ErrLimitExceeded
	}
	switch v.Kind() {
	case reflect.String:
		return m.charge(v.Len())
	case reflect.Interface:
		return m.chargeValue(v.Elem(), depth)
	case reflect.Slice, reflect.Map:
		for _, element := range v.Seq2() {
			if err := m.chargeValue(element, depth+1); err != nil {
				return err
			}
		}
	}
	return m.charge(0)
}

type meteredWriter struct {
	meter *costMeter
	text  strings.Builder
}

func (o *meteredWriter) Write(data []byte) (int, error) {
	if err := o.meter.charge(len(data)); err != nil {
		return 0, err
	}
	return o.text.Write(data)
}

// meterLoops inserts an empty text node at the start of each loop body, and at the start of list itself if
// repeats is set. Every write is charged, so even a loop without output reaches the limit.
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

// metered wraps a template function so that its result is charged. The wrapper panics at the limit, and
// text/template turns the panic into an error.
func (m *costMeter) metered(name string, function any) any {
	inner := reflect.ValueOf(function)
	call := inner.Call
	if inner.Type().IsVariadic() {
		call = inner.CallSlice
	}
	return reflect.MakeFunc(inner.Type(), func(args []reflect.Value) []reflect.Value {
		if estimateSize(name, args) > maxPerTemplate {
			panic(ErrLimitExceeded)
		}
		results := call(args)
		if err := m.chargeValue(results[0], 0); err != nil {
			panic(err)
		}
		return results
	}).Interface()
}

// estimateSize returns an upper bound on the size of the result, for the simple functions that could exhaust memory
// in one call. It returns 0 for other functions.
func estimateSize(name string, args []reflect.Value) float64 {
	switch name {
	case "indent", "nindent":
		return float64(args[0].Int()) * float64(strings.Count(args[1].String(), "\n")+1)
	case "replace":
		return float64(args[1].Len()) * float64(strings.Count(args[2].String(), args[0].String()))
	}
	return 0
}
