package reconciler

import (
	"os/exec"
	"strings"
	"testing"
)

// shippedModules has, for a release of Argo CD, the modules of the helm and kustomize programs in its image. Kustomize
// 5.8.1 is built from api and kyaml v0.21.1.
var shippedModules = map[string]map[string]string{
	"v3.5.1": {
		"helm.sh/helm/v4":             "v4.2.1",
		"sigs.k8s.io/kustomize/api":   "v0.21.1",
		"sigs.k8s.io/kustomize/kyaml": "v0.21.1",
	},
}

// Other versions of Helm and Kustomize accept other input and render it differently, so they are upgraded only
// together with the modelled release.
func TestHelmAndKustomizeAreThoseOfTheModelledRelease(t *testing.T) {
	shipped, ok := shippedModules[ArgoCDVersion]
	if !ok {
		t.Fatalf("add the versions in hack/tool-versions.sh of Argo CD %s to shippedModules", ArgoCDVersion)
	}
	for path, want := range shipped {
		output, err := exec.CommandContext(t.Context(), "go", "list", "-m", path).CombinedOutput()
		if err != nil {
			t.Fatalf("go list: %v: %s", err, output)
		}
		if got := strings.TrimSpace(string(output)); got != path+" "+want {
			t.Errorf("go.mod selects %s, but Argo CD %s ships %s", got, ArgoCDVersion, want)
		}
	}
}
