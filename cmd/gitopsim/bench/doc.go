// Package bench measures gitopsim as its users meet it: as a Go package, and as
// a program. It has only benchmarks; docs/performance.md says what each measures.
//
//	make bench
package bench
