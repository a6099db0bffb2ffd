// Package budget bounds the work and memory of one rule, and stops a rule that cannot be evaluated.
//
// A rule is stopped by a panic that [Run] recovers. Kyverno's rules ignore many errors, for example where a
// variable has a default, and an error could be lost there and let the rule pass in silence.
package budget

import "fmt"

// limit is the work that one rule may do for one request. A unit is one JSON value visited or made, or
// bytesPerUnit bytes of text.
const (
	limit        = 2_000_000
	bytesPerUnit = 16
)

// Budget counts the work of one rule. It counts steps and not time, so a rule stops at the same point on any machine.
type Budget struct {
	spent   int
	stopped string
}

// Run calls evaluate with a new budget. It returns the reason for which the evaluation stopped early, or "".
func Run(evaluate func(*Budget)) (stopped string) {
	b := &Budget{}
	defer func() {
		if failure := recover(); failure != nil && b.stopped == "" {
			b.stopped = fmt.Sprintf("its evaluation failed unexpectedly: %v", failure)
		}
		stopped = b.stopped
	}()
	evaluate(b)
	return ""
}

// Stop ends the evaluation, and does not return. The reason completes the sentence "The rule is not evaluated because".
func (b *Budget) Stop(reason string) {
	if b.stopped == "" {
		b.stopped = reason
	}
	panic(b.stopped)
}

// Spend counts units of work, and stops the evaluation if they exceed the limit.
func (b *Budget) Spend(units int) {
	if b.spent += units; b.spent > limit {
		b.Exhaust()
	}
}

// Exhaust stops an evaluation that has done too much work.
func (b *Budget) Exhaust() { b.Stop("it exceeds the limit on the work of one rule") }

// SpendBytes counts text that is about to be made or read.
func (b *Budget) SpendBytes(length int) { b.Spend(1 + length/bytesPerUnit) }

// SpendValue counts a JSON value. A part that the value has twice is counted twice, as it would be printed twice.
func (b *Budget) SpendValue(value any) {
	b.Spend(1)
	switch value := value.(type) {
	case string:
		b.Spend(len(value) / bytesPerUnit)
	case []any:
		for _, item := range value {
			b.SpendValue(item)
		}
	case map[string]any:
		for key, item := range value {
			b.Spend(len(key) / bytesPerUnit)
			b.SpendValue(item)
		}
	}
}
