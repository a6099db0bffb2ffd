package diff

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"sync"

	"github.com/itchyny/gojq"

	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/scriptlimit"
)

var jq = scriptlimit.NewInterpreter("jq", runJQ)

func init() { jq.ServeIfWorker() }

// plainPath matches the usual expressions, such as .spec.containers[]? | select(.name == "web") | .image. They visit
// each value of an object at most once for each of their steps, so they need no worker.
var plainPath = func() *regexp.Regexp {
	const (
		text   = `"[^"\\]*"`
		path   = `(\.(\w+|` + text + `)|\.?\[(\d{0,4}|` + text + `)\]|\?)+`
		filter = `select\(` + path + ` *[=!]= *` + text + `\)(` + path + `)?`
	)
	return regexp.MustCompile(`^\.(\w+|` + text + `)(` + path + `)?( *\| *(` + filter + `|\.(\w+|` + text + `)(` + path + `)?))*$`)
}()

// deleteQuery removes what a jq path expression selects.
type deleteQuery struct {
	expression string
	isPlain    bool
}

// validQueries has the deleteQuery of each expression that is known to compile.
var validQueries sync.Map

func compileDeleteQuery(expression string) (deleteQuery, error) {
	if known, found := validQueries.Load(expression); found {
		return known.(deleteQuery), nil
	}
	const maxPlainLength = 500
	query := deleteQuery{expression, len(expression) <= maxPlainLength && plainPath.MatchString(expression)}
	if _, err := query.run(nil); err != nil {
		return deleteQuery{}, err
	}
	validQueries.Store(expression, query)
	return query, nil
}

// run returns a copy of an object without the selected fields. For a nil object, it only compiles the query.
func (q deleteQuery) run(o object) (object, error) {
	call := scriptlimit.Call{Script: q.expression, Object: o}
	if q.isPlain {
		return runJQ(context.Background(), call)
	}
	return jq.Run(call)
}

func runJQ(ctx context.Context, call scriptlimit.Call) (result object, err error) {
	code, err := compileJQ(call.Script)
	if err != nil || call.Object == nil {
		return nil, err
	}
	// gojq accepts only the types that encoding/json produces.
	data, err := json.Marshal(call.Object)
	if err != nil {
		return nil, err
	}
	var input any
	if err := json.Unmarshal(data, &input); err != nil {
		return nil, err
	}
	output, _ := code.RunWithContext(ctx, input).Next()
	if _, ok := output.(object); !ok {
		return nil, errors.New("the query failed or left no object")
	}
	err = convertViaJSON(output, &result)
	return result, err
}

// compiledQueries caches compiled jq queries by their expression.
var compiledQueries sync.Map

func compileJQ(expression string) (*gojq.Code, error) {
	if code, found := compiledQueries.Load(expression); found {
		return code.(*gojq.Code), nil
	}
	query, err := gojq.Parse("del(" + expression + ")")
	if err != nil {
		return nil, err
	}
	code, err := gojq.Compile(query)
	if err != nil {
		return nil, err
	}
	compiledQueries.Store(expression, code)
	return code, nil
}
