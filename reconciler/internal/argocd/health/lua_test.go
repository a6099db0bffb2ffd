package health

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

func scriptWithMessage(expression string) string {
	return `return {status = "Healthy", message = ` + expression + `}`
}

func TestScripts(t *testing.T) {
	tests := map[string]struct {
		source   string
		openLibs bool
		want     string // a prefix of the result
	}{
		"reads its object":            {scriptWithMessage(`obj.spec.sizes[2] .. obj.metadata.name`), false, "Healthy: 7web"},
		"pairs iterates in key order": {`local s = "" for k in pairs(obj) do s = s .. k .. " " end ` + scriptWithMessage("s"), false, "Healthy: apiVersion kind metadata spec"},
		"string needs open libs":      {scriptWithMessage(`string.upper("a")`), false, "Unknown: <string>:1: attempt to index a non-table object(nil) with key 'upper'"},
		"string with open libs":       {scriptWithMessage(`("a"):upper() .. math.floor(1.5)`), true, "Healthy: A1"},
		"the clock is virtual":        {`local os = require("os") ` + scriptWithMessage(`os.date("%Y-%m-%d %H:%M ") .. os.time()`), false, "Healthy: 2030-01-02 03:04 1893553445"},
		"dates are in UTC":            {scriptWithMessage(`"" .. os.time({year = 1970, month = 1, day = 2, hour = 0})`), true, "Healthy: 86400"},
		"an invalid status":           {`return {status = "Fine"}`, false, "Unknown: Lua returned an invalid health status"},
		"not a table":                 {`return "Healthy"`, false, "Unknown: expect table output from Lua script, not string"},
		"a syntax error":              {`return {`, false, "Unknown: <string> at EOF:"},
		"a missing field":             {scriptWithMessage("obj.status.phase"), false, "Unknown: <string>:1: attempt to index a non-table object(nil) with key 'phase'"},
		"no access to the host":       {scriptWithMessage(`tostring(io or dofile or loadfile or debug or package or os.getenv or os.execute or math.random)`), true, "Healthy: nil"},
		"no other module":             {`require("io")`, true, "Unknown: <string>:1: module io not found"},
		"an endless loop":             {`while true do pcall(function() while true do end end) end`, false, "Unknown: <string>:1: context deadline exceeded"},
		"endless recursion":           {`local function f() return 1 + f() end f()`, false, "Unknown: "},
		"a doubling string":           {`local s = "x" while true do s = s .. s end`, false, "Unknown: the script used more than the limit of 256 MiB of memory"},
		"many large strings":          {`local t, s = {}, ("x"):rep(1e6) while true do t[#t + 1] = s .. #t end`, true, "Unknown: the script used more than the limit of 256 MiB of memory"},
		"a huge string":               {scriptWithMessage(`string.rep("x", 1e10)`), true, "Unknown: the script used more than the limit of 256 MiB of memory"},
	}
	for name, test := range tests {
		s, _ := settings.Parse(settings.Stock, map[string]string{
			"resource.customizations.health.example.com_Widget":      test.source,
			"resource.customizations.useOpenLibs.example.com_Widget": fmt.Sprint(test.openLibs),
		}, nil)
		health, _ := Checker{Settings: s}.Assess(live(t, "Widget.example.com", "spec: {sizes: [1, 7]}"), now)
		if got := describe(health); !strings.HasPrefix(got, test.want) {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test.want)
		}
	}
}

func TestAScriptWithoutAStatusDoesNotAffectTheApplication(t *testing.T) {
	for _, source := range []string{"local x = 1", "return {}", `return {status = "Degraded", message = 3}`} {
		s, _ := settings.Parse(settings.Stock, map[string]string{"resource.customizations.health.Pod": source}, nil)
		summary, err := Checker{Settings: s}.Application("", []Resource{{Live: live(t, "Pod", "")}}, now)
		if err != nil || summary.Status != "Healthy" || describe(summary.Resources[0]) != "" {
			t.Errorf("%s: got %s from %q, %v", source, summary.Status, describe(summary.Resources[0]), err)
		}
	}
}

func TestAFailedScriptMakesItsApplicationUnknown(t *testing.T) {
	s, _ := settings.Parse(settings.Stock, map[string]string{"resource.customizations.health.Pod": `error("oops")`}, nil)
	summary, err := Checker{Settings: s}.Application("", []Resource{{Live: live(t, "Pod", "metadata: {namespace: shop}")}}, now)
	const want = `failed to get resource health for "Pod" with name "web" in namespace "shop": failed to get resource health for shop/web: <string>:1: oops`
	if summary.Status != "Unknown" || fmt.Sprint(err) != want {
		t.Errorf("got %s, %v", summary.Status, err)
	}
}

func TestPrecedence(t *testing.T) {
	file := func(text string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte(scriptWithMessage(`"` + text + `"`))}
	}
	folder, err := readFolder(fstest.MapFS{
		"a.example.com/Widget/health.lua": file("folder"),
		"b.example.org/Widget/health.lua": file("folder"),
		"_.example.org/_/health.lua":      file("folder wildcard"),
		"Service/health.lua":              file("folder"),
	})
	if err != nil {
		t.Fatal(err)
	}
	s, _ := settings.Parse(settings.Stock, map[string]string{
		"resource.customizations":                             `{"*.example.com/*": {health.lua: '` + scriptWithMessage(`"wildcard"`) + `'}}`,
		"resource.customizations.health.a.example.com_Gadget": scriptWithMessage(`"exact"`),
	}, nil)
	for kind, want := range map[string]string{
		"Gadget.a.example.com": "Healthy: exact",
		"Widget.a.example.com": "Healthy: wildcard",
		"Widget.b.example.org": "Healthy: folder",
		"Gadget.b.example.org": "Healthy: folder wildcard",
		"Service":              "Healthy: folder",
		"Widget.example.net":   "none",
	} {
		if health, err := (Checker{Settings: s, Folder: folder}).Assess(live(t, kind, ""), now); err != nil || describe(health) != want {
			t.Errorf("%s: got %s, %v, want %s", kind, describe(health), err, want)
		}
	}
}

func TestAFolderWithoutChecksIsAnError(t *testing.T) {
	for _, dir := range []string{t.TempDir(), filepath.Join(t.TempDir(), "absent")} {
		if _, err := LoadFolder(dir); err == nil || !strings.Contains(err.Error(), dir) {
			t.Errorf("loading %s gave %v", dir, err)
		}
	}
}

func TestUnmodelled(t *testing.T) {
	s, _ := settings.Parse(settings.Stock, map[string]string{"resource.customizations.health.argoproj.io_Experiment": scriptWithMessage("nil")}, nil)
	for kind, want := range map[string]bool{
		"AnalysisRun.argoproj.io": true, "SQLInstance.sql.cnrm.cloud.google.com": true,
		"Experiment.argoproj.io": false, "Bucket.s3.aws.upbound.io": false, "Certificate.cert-manager.io": false, "Widget.example.com": false, "ConfigMap": false,
	} {
		if notice := (Checker{Settings: s}).Unmodelled(schema.ParseGroupKind(kind)); (notice != "") != want {
			t.Errorf("%s: the notice is %q", kind, notice)
		}
	}
}
