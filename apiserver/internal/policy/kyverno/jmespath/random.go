package jmespath

import (
	"errors"
	"math/rand/v2"
	"regexp/syntax"
	"strings"
)

// maxRepeats is how many more times than its minimum an unbounded repetition is repeated at most.
const maxRepeats = 16

// random returns a text that matches a regular expression, drawn from the seed.
func (ev *evaluator) random(a arguments) (any, error) {
	if a.text(0) == "" {
		return nil, errors.New("no pattern provided")
	}
	tree, err := syntax.Parse(a.text(0), syntax.Perl)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	ev.generate(&text, tree, rand.NewPCG(ev.Rand(), 0))
	return text.String(), nil
}

func (ev *evaluator) generate(text *strings.Builder, node *syntax.Regexp, source *rand.PCG) {
	ev.Budget.Spend(1 + len(node.Rune))
	between := func(low, high int) int { return low + int(source.Uint64()%uint64(high-low+1)) }
	parts, times := node.Sub, 1
	switch node.Op {
	case syntax.OpLiteral:
		text.WriteString(string(node.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		text.WriteRune(rune(between('a', 'z')))
	case syntax.OpCharClass:
		if len(node.Rune) > 0 {
			at := 2 * between(0, len(node.Rune)/2-1)
			text.WriteRune(rune(between(int(node.Rune[at]), int(node.Rune[at+1]))))
		}
	case syntax.OpAlternate:
		parts = parts[between(0, len(parts)-1):][:1]
	case syntax.OpQuest:
		times = between(0, 1)
	case syntax.OpStar:
		times = between(0, maxRepeats)
	case syntax.OpPlus:
		times = between(1, maxRepeats)
	case syntax.OpRepeat:
		if times = between(node.Min, node.Min+maxRepeats); node.Max >= 0 {
			times = between(node.Min, node.Max)
		}
	}
	for range times {
		for _, part := range parts {
			ev.generate(text, part, source)
		}
	}
}
