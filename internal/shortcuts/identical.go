package shortcuts

import (
	"reflect"
	"unsafe"
)

// Identical is a cheap test that two values of one type are equal: they are equal scalars, or they share their
// memory, as the unchanged parts of two versions of an object do. False means "unknown".
func Identical(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.String:
		return a.String() == b.String()
	case reflect.Bool:
		return a.Bool() == b.Bool()
	case reflect.Int32, reflect.Int64:
		return a.Int() == b.Int()
	case reflect.Pointer, reflect.Map:
		return a.UnsafePointer() == b.UnsafePointer()
	case reflect.Slice:
		return a.UnsafePointer() == b.UnsafePointer() && a.Len() == b.Len()
	case reflect.Struct:
		return a.CanAddr() && b.CanAddr() && memoryOf(a) == memoryOf(b)
	}
	return false
}

// memoryOf returns the bytes of a struct without copying them. They are the same in a shallow copy of the struct.
func memoryOf(v reflect.Value) string {
	return unsafe.String((*byte)(unsafe.Pointer(v.UnsafeAddr())), v.Type().Size())
}
