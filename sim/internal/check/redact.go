package check

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// A value that is shorter is hidden only in what is said of a Secret, since elsewhere it is far more likely to be an ordinary word.
const shortestSecret = 6

var credentialsInURL = regexp.MustCompile(`(\w+://)[^/@\s:]+:[^/@\s]+@`)

// redact hides the values of Secrets wherever a message or another object's diff repeats them.
func redact(result *report.Report, values []string) {
	anywhere, ofSecret := hider(values, shortestSecret), hider(values, 2)
	for i := range result.Assumptions {
		result.Assumptions[i] = anywhere(result.Assumptions[i])
	}
	for _, app := range result.Apps {
		for i := range app.Findings {
			f, hide := &app.Findings[i], anywhere
			if strings.HasPrefix(f.Object, "Secret ") && f.Verdict == report.Refused {
				hide = ofSecret
			}
			f.Cause, f.Remedy = hide(f.Cause), anywhere(f.Remedy)
			for j := range f.Events {
				f.Events[j] = anywhere(f.Events[j])
			}
		}
		for i := range app.Plan {
			app.Plan[i].Diff = anywhere(app.Plan[i].Diff)
		}
	}
}

// secretValues returns each in the forms in which it may be printed, longest first. One that is also a name is no secret.
func secretValues(environments []Environment) (values []string) {
	var objects []state.Object
	for _, e := range environments {
		for _, snapshot := range []*state.Snapshot{e.Base, e.Head} {
			for i := 0; snapshot != nil && i < len(snapshot.Apps); i++ {
				objects = append(objects, snapshot.Apps[i].Objects...)
			}
		}
	}
	names := map[string]bool{}
	for _, o := range objects {
		names[o.Ref.Name], names[o.Ref.Namespace] = true, true
		if o.Ref.GroupKind().String() != "Secret" {
			continue
		}
		for _, field := range []string{"data", "stringData"} {
			entries, _ := o.Object[field].(map[string]any)
			for key, value := range entries {
				if o.GetLabels()[api.LabelSecretType] != "" && slices.Contains([]string{"url", "server", "name", "type", "project"}, key) {
					continue
				}
				text := fmt.Sprint(value)
				if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && field == "data" {
					text = string(decoded)
				}
				values = append(values, strings.TrimSpace(text), base64.StdEncoding.EncodeToString([]byte(text)))
			}
		}
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	return slices.DeleteFunc(slices.Compact(values), func(value string) bool { return names[value] })
}

func hider(values []string, shortest int) func(string) string {
	var pairs []string
	for _, value := range values {
		if len(value) >= shortest {
			pairs = append(pairs, value, "(hidden)")
		}
	}
	replacer := strings.NewReplacer(pairs...)
	return func(text string) string { return credentialsInURL.ReplaceAllString(replacer.Replace(text), "$1") }
}
