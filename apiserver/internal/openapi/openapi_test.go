package openapi

import (
	"testing"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
)

func TestBuiltinDocumentsAreWellFormed(t *testing.T) {
	all := catalog.Builtin().All
	for version, document := range map[string]*Document{"v2": V2("test", all), "v3": V3("test", all)} {
		// Building the protobuf form checks the JSON form against the OpenAPI specification.
		if _, err := document.Protobuf(); err != nil {
			t.Errorf("%s: %.2000v", version, err)
		}
	}
}
