package main

import (
	"os/exec"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/gitopsim/gitopsim/sim"
)

// costlyPackages would each add more to a cold build than they give. The values say what to use instead.
var costlyPackages = map[string]string{
	"github.com/open-policy-agent/opa/v1/rego":             "OPA's packages ast and topdown",
	"helm.sh/helm/v4/pkg/action":                           "Helm's packages engine and chart",
	"helm.sh/helm/v4/pkg/kube":                             "the package apiserver",
	"k8s.io/apiserver/pkg/authorization/authorizerfactory": "an authorizer.AuthorizerFunc",
	"k8s.io/apiserver/pkg/server":                          "the package apiserver",
	"k8s.io/kubernetes/pkg/quota/v1/install":               "the evaluators in quota/v1/evaluator/core",
	"sigs.k8s.io/controller-runtime/pkg/client":            "the package apiserver",
}

func TestTheProgramImportsNoCostlyPackage(t *testing.T) {
	output, err := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".").CombinedOutput()
	if err != nil {
		t.Fatalf("go list: %v\n%s", err, output)
	}
	for line := range strings.Lines(string(output)) {
		importer, imports, _ := strings.Cut(line, " ")
		for imported := range strings.FieldsSeq(imports) {
			if instead, costly := costlyPackages[imported]; costly {
				t.Errorf("%s imports %s, which makes the build slow; use %s", importer, imported, instead)
			}
		}
	}
}

// Go compiles the methods of a generic struct again in every package that can reach the struct through an imported
// type, even through unexported fields. Most of the module's packages can reach the fields of a cluster.
func TestAClusterHoldsNoLargeGenericStruct(t *testing.T) {
	const maxMethods = 5                                             // reflection counts only the exported ones
	seen := map[reflect.Type]bool{reflect.TypeFor[sync.Map](): true} // the libraries' types have it anyway
	var visit func(typ reflect.Type, path string)
	visit = func(typ reflect.Type, path string) {
		if seen[typ] {
			return
		}
		seen[typ] = true
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map, reflect.Chan:
			visit(typ.Elem(), path)
		case reflect.Struct:
			if methods := reflect.PointerTo(typ).NumMethod(); strings.Contains(typ.Name(), "[") && methods > maxMethods {
				t.Errorf("%s is a generic struct with %d methods, which makes the build slow; hold it in an interface, as store.Records is", path, methods)
			}
			for field := range typ.Fields() {
				visit(field.Type, path+"."+field.Name)
			}
		}
	}
	visit(reflect.TypeFor[sim.Cluster](), "Cluster")
}
