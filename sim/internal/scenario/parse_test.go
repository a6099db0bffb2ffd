package scenario

import (
	"strings"
	"testing"
)

const header = "apiVersion: gitopsim.dev/v1alpha1\nkind: Scenario\nsteps:\n"

var malformed = map[string]string{
	"":                                      "s.yaml: the file is empty",
	"kind: Scenario\nsteps: []":             `s.yaml:1: apiVersion is "", but must be gitopsim.dev/v1alpha1`,
	header:                                  "s.yaml:3: there are no steps",
	header + "- advance: 1s\nprofile: lax":  `s.yaml:5: unknown profile "lax"; use strict or stock`,
	header + "- advance: 1s\n- advanse: 1s": `s.yaml:5: unknown field "advanse"`,
	header + "- advance: 30":                `s.yaml:4: "30" is not a duration; write it like 30s, 5m or 1h30m`,
	header + "- advance: -1s":               `s.yaml:4: "-1s" is not a duration...`,
	header + "- advance: 1s\n-\n- advance: 1s":               "s.yaml:5: this step is empty",
	header + "- advance:":                                    "s.yaml:4: a step needs one of commit, apply, ...",
	header + "- advance: 1s\n  refresh: {app: web}":          "s.yaml:4: a step can have only one action, but this one has refresh and advance...",
	header + "- advance: 1s\n  advance: 2s":                  `s.yaml:5: mapping key "advance" already defined at line 4`,
	header + "- sync: {}":                                    "s.yaml:4: sync: app is missing",
	header + "- scale: {resource: web, replicas: 1}":         `s.yaml:4: scale: resource is "web"; write it like deployment/web`,
	header + "- scale: {resource: deploy/web, replicas: x}":  "s.yaml:4: expected an integer, but found the value `x`",
	header + "- patch: {resource: deploy/web}":               "s.yaml:4: patch: give exactly one of merge, strategic and json",
	header + "- apply: {kind: Pod}":                          "s.yaml:4: expected the manifests as a string, or {file: PATH}, but found a map",
	header + "- create: {kind: Pod}":                         "s.yaml:4: expected the manifests as a string, or {file: PATH}, but found a map",
	header + "- apply: {file: a, flie: b}":                   "s.yaml:4: expected the manifests as a string, or {file: PATH}...",
	header + "- always: {kind: Pod}":                         "s.yaml:4: expected a list, but found a map",
	header + "- always: []":                                  "s.yaml:4: always: a list of objects is missing",
	header + "- include: [a]":                                "s.yaml:4: expected a string, but found a list",
	header + "- fault: {kind: [a]}":                          "s.yaml:4: expected a string, but found a list",
	header + "- advance: 1s\nprofile: [a]":                   "s.yaml:5: expected a string, but found a list",
	header + "- expect: {kind: Pod}":                         "s.yaml:4: expected a list, but found a map",
	header + "- absent: {kind: Pod}":                         "s.yaml:4: expected a list, but found a map",
	header + "- never: {kind: Pod}":                          "s.yaml:4: expected a list, but found a map",
	header + "- expect:\n  - kind: Pod":                      "s.yaml:5: an object needs apiVersion, kind and metadata",
	header + "- advance: 1s\n---\n" + header:                 "s.yaml:6: a second YAML document starts here...",
	header + "- advance: 1s\n\t- advance: 1s":                "s.yaml:...: found ...",
	header + "- expect: &loop\n  - {kind: Pod, spec: *loop}": "s.yaml:5: *loop contains itself...",
}

func TestMalformedScenariosAreRejectedWithTheirLine(t *testing.T) {
	for text, want := range malformed {
		if _, err := Parse("s.yaml", []byte(text)); err == nil || !matchText(want, err.Error()) {
			t.Errorf("%q:\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestParseAcceptsBOMsCRLFAndEmptyDocuments(t *testing.T) {
	const clean = header + "- apply: |\n    kind: Pod\n"
	utf16 := "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00"
	for _, text := range []string{"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), utf16, "---\n---\n" + clean + "---\n"} {
		if s, err := Parse("s.yaml", []byte(text)); err != nil || *s.Steps[0].Apply != "kind: Pod\n" {
			t.Errorf("%q: got %+v, %v", text, s, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range malformed {
		f.Add([]byte(text))
	}
	f.Add([]byte(header + "- commit: {repo: r, files: {a: b, c: null}}\n- absent: [{apiVersion: v1, kind: Pod, metadata: {}}]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if s, err := Parse("s.yaml", data); err == nil && s.Steps[0].Line == 0 {
			t.Error("a step has no line")
		} else if err != nil && !strings.HasPrefix(err.Error(), "s.yaml:") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
