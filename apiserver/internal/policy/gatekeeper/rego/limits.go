package rego

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// The limits of one run: one constraint on one object. They count work, not time, so a result is the same on every
// machine.
const (
	maxSteps = 1_000_000
	// maxBytes limits the data that built-in functions take and return, and that is compared or put in collections, in total.
	maxBytes = 256 << 20
	// maxDigits limits a number that a built-in function returns.
	maxDigits = 4096
	// bytesPerValue is what a value counts as, apart from its text.
	bytesPerValue = 16
)

var (
	errTooManySteps = NotEvaluatedError(fmt.Sprintf("its Rego takes more than %d steps", maxSteps))
	errTooMuchData  = NotEvaluatedError(fmt.Sprintf("its Rego handles more than %d MiB of data", maxBytes>>20))
	errHugeNumber   = NotEvaluatedError(fmt.Sprintf("its Rego computes a number of more than %d digits", maxDigits))
)

// budget counts the work of one run. OPA asks it before each step whether the run is cancelled.
type budget struct {
	steps, bytes int
	stopped      error
	heads        comprehensionHeads
	coverage     *coverage // nil if nobody asks
}

func (b *budget) Cancel() {}

func (b *budget) Cancelled() bool {
	if b.steps++; b.steps > maxSteps && b.stopped == nil {
		b.stopped = errTooManySteps
	}
	return b.stopped != nil
}

// stop ends the run. Its result is the error with which a built-in function does that.
func (b *budget) stop(reason error) error {
	b.stopped = reason
	return topdown.Halt{Err: reason}
}

// charge counts the size of a value, and returns it. Parts that are shared count each time that they occur, and
// counting stops at the limit.
func (b *budget) charge(term *ast.Term) int {
	before := b.bytes
	b.bytes += bytesPerValue
	chargePart := func(part *ast.Term) bool {
		b.charge(part)
		return b.bytes > maxBytes
	}
	switch value := term.Value.(type) {
	case ast.String:
		b.bytes += len(value)
	case ast.Number:
		b.bytes += len(value)
	case *ast.Array:
		value.Until(chargePart)
	case ast.Set:
		value.Until(chargePart)
	case ast.Object:
		value.Until(func(key, part *ast.Term) bool { return chargePart(key) || chargePart(part) })
	}
	return b.bytes - before
}

// cheap lists the built-in functions that make no new data. They are called directly, and [step.call] counts
// their work.
var cheap = []string{
	"eq", "assign", "equal", "neq", "lt", "lte", "gt", "gte", "count", "startswith", "endswith", "object.get", "type_name",
	"internal.member_2", "internal.member_3", "is_array", "is_boolean", "is_null", "is_number", "is_object", "is_set", "is_string",
	"walk", // it has its own treatment in the evaluator
}

// multiplying lists the built-in functions whose result can be as large as the product of two arguments' sizes.
var multiplying = []string{"concat", "replace", "regex.replace", "strings.replace_n", "sprintf", "json.marshal_with_options"}

// refused gives, for each built-in function that is never called, what it would do.
var refused = map[string]string{
	"http.send":          "needs the network",
	"net.lookup_ip_addr": "needs the network",
	"external_data":      "needs a Provider",
	"json.match_schema":  "can read files and URLs",
	"json.verify_schema": "can read files and URLs",

	"crypto.x509.parse_and_verify_certificates":              "reads the real clock",
	"crypto.x509.parse_and_verify_certificates_with_options": "reads the real clock",
	"io.jwt.encode_sign":                                     "is not deterministic",
	"io.jwt.encode_sign_raw":                                 "is not deterministic",
	"strings.render_template":                                "has no limit on its work",
	"graph.reachable_paths":                                  "has no limit on its work",
}

// guardPrefix starts the name under which a built-in function is called through [guard]. OPA's own table of functions
// is global, and so is left alone.
const guardPrefix = "guarded"

var guardedBuiltins = sync.OnceValue(func() map[string]*topdown.Builtin {
	guarded := map[string]*topdown.Builtin{}
	for _, builtin := range capabilities().Builtins {
		if !slices.Contains(cheap, builtin.Name) {
			declaration := *builtin
			declaration.CanSkipBctx = false
			guarded[guardedName(builtin.Name)] = &topdown.Builtin{Decl: &declaration, Func: guard(builtin.Name)}
		}
	}
	return guarded
})

func guardedName(name string) string { return guardPrefix + "_" + strings.ReplaceAll(name, ".", "_") }

// guardCalls makes a compiled module call the guarded built-in functions.
func guardCalls(module *ast.Module) (err error) {
	isGuarded := func(term *ast.Term) bool {
		_, isRef := term.Value.(ast.Ref)
		_, isVar := term.Value.(ast.Var)
		return (isRef || isVar) && guardedBuiltins()[guardedName(term.String())] != nil
	}
	ast.WalkExprs(module, func(expr *ast.Expr) bool {
		for _, with := range expr.With {
			if isGuarded(with.Target) || isGuarded(with.Value) {
				err = NotEvaluatedError("its Rego names a built-in function in a with clause")
			}
		}
		if call, ok := expr.Terms.([]*ast.Term); ok && isGuarded(call[0]) {
			call[0] = ast.RefTerm(ast.VarTerm(guardedName(call[0].String())))
		}
		return false
	})
	return err
}

// guard returns a built-in function that first checks its arguments, and charges the budget for them and its result.
func guard(name string) topdown.BuiltinFunc {
	call, multiplies := topdown.GetBuiltin(name), slices.Contains(multiplying, name)
	return func(context topdown.BuiltinContext, operands []*ast.Term, yield func(*ast.Term) error) error {
		work := context.Cancel.(*budget)
		if err := checkCall(name, operands); err != nil {
			return work.stop(err)
		}
		largest, second := 0, 0
		for _, operand := range operands {
			size := work.charge(operand) - bytesPerValue
			largest, second = max(largest, size), max(second, min(largest, size))
		}
		if work.bytes > maxBytes || multiplies && largest*second > maxBytes {
			return work.stop(errTooMuchData)
		}
		if strings.HasPrefix(name, "time.") {
			operands = withoutLocalZone(operands)
		}
		return call(context, operands, func(result *ast.Term) error {
			if number, ok := result.Value.(ast.Number); ok && len(number) > maxDigits {
				return work.stop(errHugeNumber)
			}
			if work.charge(result); work.bytes > maxBytes {
				return work.stop(errTooMuchData)
			}
			return yield(result)
		})
	}
}

var (
	wideVerb     = regexp.MustCompile(`%[-+# .\[\]\d]*(\d{4}|\*)`)
	hugeExponent = regexp.MustCompile(`^[-+.\d]+[eE][-+]?0*[1-9]\d{4}`)
)

// checkCall refuses a call that would reach outside the process, or whose result could be huge although its
// arguments are small.
func checkCall(name string, operands []*ast.Term) error {
	if reason, ok := refused[name]; ok {
		return NotEvaluatedError(fmt.Sprintf("its Rego calls %s, which %s", name, reason))
	}
	for _, operand := range operands {
		if number, ok := operand.Value.(ast.Number); ok && hugeExponent.MatchString(string(number)) {
			return errHugeNumber
		}
	}
	switch name {
	case "sprintf":
		if format, ok := operands[0].Value.(ast.String); ok && wideVerb.MatchString(string(format)) {
			return NotEvaluatedError("its Rego calls sprintf with a width of over 999")
		}
	case "bits.lsh":
		if shift, ok := operands[1].Value.(ast.Number); ok && ast.Compare(shift, ast.InternedTerm(maxDigits).Value) > 0 {
			return errHugeNumber
		}
	}
	return nil
}

// withoutLocalZone replaces the time zone "Local" by UTC, which is what it means in Gatekeeper's container.
func withoutLocalZone(operands []*ast.Term) []*ast.Term {
	operands = slices.Clone(operands)
	for i, operand := range operands {
		if instant, ok := operand.Value.(*ast.Array); ok && instant.Len() > 1 && instant.Elem(1).Equal(ast.StringTerm("Local")) {
			instant = instant.Copy()
			instant.Set(1, ast.StringTerm("UTC"))
			operands[i] = ast.NewTerm(instant)
		}
	}
	return operands
}
