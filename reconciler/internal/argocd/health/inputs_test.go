package health

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

func TestWhatAScriptMayRead(t *testing.T) {
	app := &unstructured.Unstructured{}
	app.SetGroupVersionKind(applicationKind.WithVersion("v1alpha1"))
	for source, want := range map[string]struct{ repeatable, ignoresPolls bool }{
		`return {status = obj.status.health.status, message = "up to date"}`:           {true, true},
		`for _, c in ipairs(obj.status["conditions"]) do m = c.observedGeneration end`: {true, true},
		`return {message = os.date()}`:                                                 {false, true},
		`return {message = require("o" .. "s").date()}`:                                {false, true},
		`return {message = obj.status.reconciledAt}`:                                   {true, false},
		`return {message = obj.status["recon" .. "ciledAt"]}`:                          {true, false},
		`for _, value in pairs(obj.status) do m = value end`:                           {true, false},
		`return loadstring(obj.spec.text)()`:                                           {false, false},
	} {
		c := Checker{Settings: &settings.Settings{Customizations: []settings.Customization{{Key: keyOf(applicationKind), HealthLua: source}}}}
		if repeatable, ignoresPolls := c.Repeatable(app), c.IgnoresPolls(applicationKind); repeatable != want.repeatable || ignoresPolls != want.ignoresPolls {
			t.Errorf("%s: repeatable %v and ignores polls %v, want %+v", source, repeatable, ignoresPolls, want)
		}
	}
}
