package main

import (
	"sync/atomic"
	_ "unsafe" // for go:linkname

	_ "k8s.io/component-base/version" // holds kubectlVersion
)

// kubectlVersion is what the built-in kubectl takes for its own version.
// Kubernetes stamps it with linker flags, which go install does not pass, and
// "kubectl version" fails on the placeholder. The package's own setter refuses
// any version but the stamped one.
//
//go:linkname kubectlVersion k8s.io/component-base/version.dynamicGitVersion
var kubectlVersion atomic.Value
