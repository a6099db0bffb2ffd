//go:build pins

package apiserver

// k8s.io/kubernetes requires its sibling modules at a version that does not exist, so go.mod must require a
// real version of each. These imports are never built. They keep go mod tidy from dropping the modules that
// nothing else uses.
import (
	_ "k8s.io/cluster-bootstrap/token/api"
	_ "k8s.io/code-generator/pkg/util"
	_ "k8s.io/cri-api"
	_ "k8s.io/cri-streaming/pkg/streaming/portforward"
	_ "k8s.io/externaljwt/apis/v1"
	_ "k8s.io/kms/pkg/util"
	_ "k8s.io/sample-apiserver/pkg/apis/wardle"
)
