package health

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/scriptlimit"
)

// script is a health check written in Lua. It reads the object from the global obj, and returns a table with
// a status and an optional message.
type script struct {
	source   string
	openLibs bool
}

// chunkName is the name of a script in error messages. It matches Argo CD's.
const chunkName = "<string>"

// compiledScripts caches a *lua.FunctionProto for each script text.
var compiledScripts sync.Map

func (s script) compile() (*lua.FunctionProto, error) {
	if proto, found := compiledScripts.Load(s.source); found {
		return proto.(*lua.FunctionProto), nil
	}
	chunk, err := parse.Parse(strings.NewReader(s.source), chunkName)
	if err != nil {
		return nil, err
	}
	proto, err := lua.Compile(chunk, chunkName)
	if err != nil {
		return nil, err
	}
	compiledScripts.Store(s.source, proto)
	return proto, nil
}

var interpreter = scriptlimit.NewInterpreter("lua", runLua)

func init() { interpreter.ServeIfWorker() }

func (s script) run(object Object, now time.Time) (*api.HealthStatus, error) {
	fields, err := fieldsOf(object)
	if err != nil {
		return nil, err
	}
	return interpreter.Run(scriptlimit.Call{Script: s.source, OpenLibs: s.openLibs, Object: fields, Now: now})
}

// runLua runs in a worker process.
func runLua(ctx context.Context, call scriptlimit.Call) (*api.HealthStatus, error) {
	proto, err := script{source: call.Script}.compile()
	if err != nil {
		return nil, err
	}
	vm := newSandbox(call.OpenLibs, call.Now)
	defer vm.Close()
	vm.SetGlobal("obj", toLua(vm, call.Object))
	vm.SetContext(ctx)
	vm.Push(vm.NewFunctionFromProto(proto))
	if err := vm.PCall(0, lua.MultRet, nil); err != nil {
		if failure, ok := errors.AsType[*lua.ApiError](err); ok {
			failure.StackTrace = ""
		}
		return nil, err
	}
	return fromLua(vm.Get(-1))
}

// toLua converts a JSON value to Lua. It inserts keys in sorted order, so that pairs iterates in that order.
func toLua(vm *lua.LState, value any) lua.LValue {
	switch value := value.(type) {
	case map[string]any:
		table := vm.CreateTable(0, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			table.RawSetString(key, toLua(vm, value[key]))
		}
		return table
	case []any:
		table := vm.CreateTable(len(value), 0)
		for _, item := range value {
			table.Append(toLua(vm, item))
		}
		return table
	case string:
		return lua.LString(value)
	case bool:
		return lua.LBool(value)
	case int64:
		return lua.LNumber(value)
	case float64:
		return lua.LNumber(value)
	}
	return lua.LNil
}

// fromLua converts a script's result. If the result is nil, an empty table, or has a field that is not a
// string, the health has no status. Such a health does not affect the Application's health, but a sync
// wave waits for it.
func fromLua(result lua.LValue) (*api.HealthStatus, error) {
	if result == lua.LNil {
		return &api.HealthStatus{}, nil
	}
	table, ok := result.(*lua.LTable)
	if !ok {
		return nil, fmt.Errorf("expect table output from Lua script, not %s", result.Type())
	}
	status, statusOK := stringOrNil(table.RawGetString("status"))
	message, messageOK := stringOrNil(table.RawGetString("message"))
	first, _ := table.Next(lua.LNil)
	switch {
	case first.Type() != lua.LTString, !statusOK, !messageOK:
		return &api.HealthStatus{}, nil
	case !slices.Contains(bestToWorst[:], api.HealthStatusCode(status)):
		return newHealth(api.HealthUnknown, "Lua returned an invalid health status"), nil
	}
	return newHealth(api.HealthStatusCode(status), message), nil
}

func stringOrNil(value lua.LValue) (string, bool) {
	text, ok := value.(lua.LString)
	return string(text), ok || value == lua.LNil
}
