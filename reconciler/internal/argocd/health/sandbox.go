package health

import (
	"fmt"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"
)

// These limit how much one instruction may allocate, because package budget only checks between instructions.
const (
	maxString          = 16 << 20 // the result of one library call
	maxRegisterStrings = 4 * maxString
)

func init() {
	// gopher-lua stores indexes below this limit in an array. With the default, t[6e7] = 1 would allocate a
	// gigabyte in one instruction.
	lua.MaxArrayIndex = 1 << 20
}

// newSandbox returns an interpreter without access to files, programs, the wall clock or random numbers. As
// in Argo CD, the globals string, math and os need openLibs, and require("os") always works.
func newSandbox(openLibs bool, now time.Time) *lua.LState {
	vm := lua.NewState(lua.Options{SkipOpenLibs: true, RegistrySize: 256, RegistryMaxSize: 64 << 10, MinimizeStackMemory: true})
	modules := map[string]lua.LValue{}
	open := func(name string, opener lua.LGFunction) *lua.LTable {
		opener(vm)
		module := vm.Get(-1).(*lua.LTable)
		vm.SetTop(0)
		modules[name] = module
		return module
	}
	removeFunctions(open("_G", lua.OpenBase), "dofile", "loadfile", "module", "collectgarbage", "newproxy", "_printregs")
	limitResultSize(vm, open(lua.TabLibName, lua.OpenTable), "concat", joinedSize)
	modules[lua.OsLibName] = virtualOS(vm, open(lua.OsLibName, lua.OpenOs), now)
	vm.SetGlobal(lua.OsLibName, lua.LNil)
	if openLibs {
		vm.SetGlobal(lua.OsLibName, modules[lua.OsLibName])
		removeFunctions(open(lua.MathLibName, lua.OpenMath), "random", "randomseed")
		text := open(lua.StringLibName, lua.OpenString)
		limitResultSize(vm, text, "rep", func(vm *lua.LState) float64 { return length(vm, 1) * float64(vm.CheckNumber(2)) })
		limitResultSize(vm, text, "gsub", func(vm *lua.LState) float64 { return length(vm, 1) * length(vm, 3) })
	}
	vm.Register("print", func(*lua.LState) int { return 0 })
	vm.Register("require", func(vm *lua.LState) int {
		module, found := modules[vm.CheckString(1)]
		if !found {
			vm.RaiseError("module %s not found", vm.CheckString(1))
		}
		vm.Push(module)
		return 1
	})
	return vm
}

func removeFunctions(module *lua.LTable, names ...string) {
	for _, name := range names {
		module.RawSetString(name, lua.LNil)
	}
}

// limitResultSize wraps a library function so that it fails if its result could exceed maxString.
func limitResultSize(vm *lua.LState, module *lua.LTable, name string, size func(*lua.LState) float64) {
	call := module.RawGetString(name).(*lua.LFunction).GFunction
	module.RawSetString(name, vm.NewFunction(func(vm *lua.LState) int {
		if size(vm) > maxString {
			vm.RaiseError("%s: the result could exceed %d MiB", name, maxString>>20)
		}
		return call(vm)
	}))
}

// checkRegisterStrings stops a script before a concatenation such as a .. b .. c builds too large a string.
// An operator cannot be wrapped like a function, but its operands are in the function's registers before it
// runs, so their total size is limited instead.
func checkRegisterStrings(vm *lua.LState) error {
	total := 0
	for i := range vm.GetTop() {
		text, _ := vm.Get(i + 1).(lua.LString)
		total += len(text)
	}
	if total > maxRegisterStrings {
		return fmt.Errorf("script used more than %d MiB of text in one function", maxRegisterStrings>>20)
	}
	return nil
}

func length(vm *lua.LState, argument int) float64 {
	return float64(len(lua.LVAsString(vm.Get(argument))))
}

func joinedSize(vm *lua.LState) (size float64) {
	vm.CheckTable(1).ForEach(func(_, item lua.LValue) {
		size += float64(len(lua.LVAsString(item))) + length(vm, 2)
	})
	return size
}

// virtualOS returns an os module with only time and date, which use the virtual clock and UTC.
func virtualOS(vm *lua.LState, standard *lua.LTable, now time.Time) *lua.LTable {
	formatDate := standard.RawGetString("date").(*lua.LFunction).GFunction
	module := vm.NewTable()
	module.RawSetString("date", vm.NewFunction(func(vm *lua.LState) int {
		format, at := vm.OptString(1, "%c"), vm.OptNumber(2, lua.LNumber(now.Unix()))
		vm.SetTop(0)
		vm.Push(lua.LString("!" + strings.TrimLeft(format, "!")))
		vm.Push(at)
		return formatDate(vm)
	}))
	module.RawSetString("time", vm.NewFunction(func(vm *lua.LState) int {
		at := now
		if parts := vm.OptTable(1, nil); parts != nil {
			part := func(name string, otherwise int) int {
				if value := parts.RawGetString(name); value != lua.LNil {
					return int(lua.LVAsNumber(value))
				}
				return otherwise
			}
			at = time.Date(part("year", 0), time.Month(part("month", 1)), part("day", 1), part("hour", 12), part("min", 0), part("sec", 0), 0, time.UTC)
		}
		vm.Push(lua.LNumber(at.Unix()))
		return 1
	}))
	return module
}
