// Package early shortens the program's startup, by changing settings before other packages initialize.
//
// Go initializes packages in the order of their import paths, each as soon as its own imports are
// initialized. This package has few imports, so it runs before nearly all of the Kubernetes packages.
package early

import (
	"os"
	"runtime"

	"k8s.io/kubectl/pkg/util/i18n"
)

func init() {
	// Otherwise kubectl would zip, unzip and parse its translations at every start, whichever command is run.
	_ = i18n.SetLoadTranslationsFunc(func() error { return nil }) // it fails only if they are already loaded
	// Linking runtime/pprof, as Kubernetes' packages do, makes Go sample allocations for a profile that nothing reads.
	runtime.MemProfileRate = 0
	if os.Getenv("GOGC") == "" {
		tuneGC()
	}
}
