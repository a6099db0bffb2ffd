package schemas

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/kube-openapi/pkg/common"
)

// Clusters build their types concurrently, so a write to a shared model could crash the process.
func TestBuildingATypeLeavesTheSharedModelsAlone(t *testing.T) {
	if _, err := Builtin("io.k8s.api.core.v1.Service"); err != nil {
		t.Fatal(err)
	}
	if shared := definitions()[intstr.IntOrString{}.OpenAPIModelName()]; shared.Schema.Extensions[common.ExtensionV2Schema] == nil {
		t.Error("the builder took an extension out of a shared model")
	}
}
