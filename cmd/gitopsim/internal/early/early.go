// Package early spares the program's start the work that other packages would do while they initialise.
//
// Go initialises packages in the order of their paths, each as soon as its
// imports are done. This one has few, and so comes before nearly all of Kubernetes.
package early

import (
	"os"

	"k8s.io/kubectl/pkg/util/i18n"
)

func init() {
	// kubectl would zip, unzip and parse its translations, whichever command is run.
	_ = i18n.SetLoadTranslationsFunc(func() error { return nil }) // it fails only if they are loaded
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
}
