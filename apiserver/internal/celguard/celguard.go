// Package celguard makes Kubernetes' CEL deterministic, and closes the gaps in its limits on work.
package celguard

import (
	"sync"

	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/cel/environment"
)

// Environment returns Kubernetes' base environment, with three changes. A loop visits the keys of a map in order. The
// values that a function compares or traverses are added to the cost before it runs. A huge result is refused.
var Environment = sync.OnceValue(func() *environment.EnvSet {
	base := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
	env := base.StoredExpressionsEnv()
	guarded, err := base.Extend(environment.VersionedOptions{
		IntroducedVersion: version.MajorMinor(1, 0),
		EnvOptions:        append(append(limitResults(env), sortLoops(env)...), measureOperands()...),
		ProgramOptions:    []cel.ProgramOption{costs()},
	})
	if err != nil {
		panic(err) // no user input is involved, so this is a programming error
	}
	return guarded
})
