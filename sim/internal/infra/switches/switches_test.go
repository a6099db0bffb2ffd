package switches

import (
	"strings"
	"testing"
)

func TestValidate(t *testing.T) {
	got := validate(map[string]string{"noAddresses": "yes", "noAdresses": "true", "assumeStorageClasses": "true"})
	if len(got) != 2 || !strings.HasPrefix(got[0], `noAddresses is "yes"`) || !strings.HasPrefix(got[1], `"noAdresses" is not a switch`) {
		t.Errorf("got %q, want a bad value and an unknown key", got)
	}
}
