package admit

import (
	"strings"
	"testing"

	"k8s.io/kubernetes/pkg/quota/v1/install"
)

// The program does not import Kubernetes' list, because that package is slow to compile.
func TestEventsAreTheOnlyStoredObjectsThatQuotasIgnore(t *testing.T) {
	for resource := range install.DefaultIgnoredResources() {
		name := resource.Resource
		stored := !strings.HasSuffix(name, "reviews") && name != "bindings" && name != "componentstatuses"
		if isEvents(resource) != stored {
			t.Errorf("Kubernetes' quotas ignore %s, and isEvents says %t", resource, isEvents(resource))
		}
	}
}
