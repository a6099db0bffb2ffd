//go:build conformance

package conformance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// difference is an entry of testdata/differences.yaml.
type difference struct {
	Request string `json:"request"`
	Line    string `json:"line"`
	Reason  string `json:"reason"`
	seen    bool
}

func TestConformanceWithKubeAPIServer(t *testing.T) {
	var steps []step
	var samples []sample
	var known []*difference
	load(t, "requests.yaml", &steps)
	load(t, "kinds.yaml", &samples)
	load(t, "differences.yaml", &known)
	for _, s := range samples {
		steps = append(steps, s.lifecycleSteps(t)...)
	}
	upstream, simulated := startReal(t, "--unsafe-no-fsync"), startSimulated(t)
	for _, s := range steps {
		name := cmp.Or(s.Name, s.Do)
		if s.Await {
			time.Sleep(2 * time.Second) // the real server's controllers and caches take real time
		}
		want, err := upstream.send(s)
		check(t, err)
		if s.Expect != 0 && want.Code != s.Expect {
			t.Errorf("%s: the test is wrong, because kube-apiserver responds with %d: %v", name, want.Code, want.Body)
		}
		got, err := simulated.send(s)
		check(t, err)
		unexplained := slices.DeleteFunc(differingLines(want, got), func(line string) bool { return explained(known, name, line) })
		if len(unexplained) > 0 {
			t.Errorf("%s (-kube-apiserver +gitopsim)\n%s", name, strings.Join(unexplained, "\n"))
		}
	}
	for _, d := range known {
		if !d.seen {
			t.Errorf("a known difference no longer shows: %s", d.Reason)
		}
	}
	t.Logf("compared %d requests", len(steps))
}

func explained(known []*difference, request, line string) bool {
	return slices.ContainsFunc(known, func(d *difference) bool {
		applies := regexp.MustCompile(d.Request).MatchString(request) && regexp.MustCompile(d.Line).MatchString(line)
		d.seen = d.seen || applies
		return applies
	})
}

// differingLines returns the leaf values that only one response has, as "-path: value" and "+path: value".
func differingLines(want, got result) []string {
	wantLeaves, gotLeaves := leaves(want), leaves(got)
	var lines []string
	for sign, pair := range map[string][2]map[string]bool{"-": {wantLeaves, gotLeaves}, "+": {gotLeaves, wantLeaves}} {
		for leaf := range maps.Keys(pair[0]) {
			if !pair[1][leaf] {
				lines = append(lines, sign+leaf)
			}
		}
	}
	slices.SortFunc(lines, func(a, b string) int { return strings.Compare(a[1:], b[1:]) })
	return lines
}

// volatileValues lists the values that differ between any two clusters, each with its placeholder.
var volatileValues = []struct {
	pattern     *regexp.Regexp
	placeholder string
}{
	{regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`), "UID"},
	{regexp.MustCompile(`20\d\d-\d\d-\d\dT\d\d:\d\d:\d\dZ`), "TIME"},
	{regexp.MustCompile(`10\.96\.[1-9]\d*\.\d+`), "IP"},
	{regexp.MustCompile(`\b3(0[1-9]\d|00[89]|[12]\d\d)\d\b`), "PORT"},
	{regexp.MustCompile(`(kube-api-access-|generated-)[a-z0-9]{5}`), "${1}SUFFIX"},
	{regexp.MustCompile(`(resourceVersion\\*"?: ?\\*"|in record \(|current: )\d+`), "${1}N"},
	{regexp.MustCompile(`(\.continue|\.token|\.serverAddress): ".+"`), "$1: OPAQUE"},
	{regexp.MustCompile(`(\.cells\[\d+\]): "\d+s"`), "$1: AGE"},
}

func leaves(a result) map[string]bool {
	found := map[string]bool{fmt.Sprint("code: ", a.Code): true}
	for _, warning := range a.Warnings {
		found["warning: "+warning] = true
	}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		if object, ok := value.(map[string]any); ok && len(object) > 0 {
			for key, item := range object {
				walk(path+"."+key, item)
			}
			return
		}
		if list, ok := value.([]any); ok && len(list) > 0 {
			for i, item := range list {
				walk(fmt.Sprintf("%s[%s]", path, label(path, i, item)), item)
			}
			return
		}
		text, _ := json.Marshal(value)
		leaf := path + ": " + string(text)
		for _, c := range volatileValues {
			leaf = c.pattern.ReplaceAllString(leaf, c.placeholder)
		}
		found[leaf] = true
	}
	walk("", a.Body)
	return found
}

// label identifies a list item by its index. Where the index depends on timing or on what else is served, it
// uses the item's content placeholder.
func label(path string, place int, item any) string {
	object, _ := item.(map[string]any)
	switch path[strings.LastIndex(path, ".")+1:] {
	case "managedFields":
		return strings.TrimSuffix(fmt.Sprint(object["manager"], " ", object["operation"], " ", object["subresource"]), " <nil>")
	case "resources", "groups", "columnDefinitions":
		if name, ok := object["name"].(string); ok {
			return name
		}
	case "causes": // the message already shows their order, and some releases repeat causes
		return fmt.Sprint(object["field"])
	case "verbs":
		return fmt.Sprint(item)
	}
	return fmt.Sprint(place)
}
