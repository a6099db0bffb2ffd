// Package bench measures gitopsim in the two ways that it is used: as a Go package and as
// a program. It has only benchmarks; docs/performance.md says what each measures.
//
//	make bench
package bench
