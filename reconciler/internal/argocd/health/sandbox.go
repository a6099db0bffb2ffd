package health

import (
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"
)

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
	open(lua.TabLibName, lua.OpenTable)
	modules[lua.OsLibName] = virtualOS(vm, open(lua.OsLibName, lua.OpenOs), now)
	vm.SetGlobal(lua.OsLibName, lua.LNil)
	if openLibs {
		vm.SetGlobal(lua.OsLibName, modules[lua.OsLibName])
		removeFunctions(open(lua.MathLibName, lua.OpenMath), "random", "randomseed")
		open(lua.StringLibName, lua.OpenString)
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
