package statefulset

import (
	"slices"
	"testing"
)

func TestPlan(t *testing.T) {
	// Each letter is a pod, in order of ordinal. A dash is a missing pod.
	letters := map[rune]replica{
		'U': {available: true}, 'u': {},
		'O': {available: true, outdated: true}, 'o': {outdated: true},
		't': {terminating: true}, 'f': {finished: true},
	}
	ordered := desiredState{end: 3, ordered: true, rolling: true, maxUnavailable: 1}
	parallel := desiredState{end: 3, rolling: true, maxUnavailable: 1}
	for _, test := range []struct {
		name    string
		desired desiredState
		pods    string
		want    actions
	}{
		{"creates the first pod first", ordered, "", actions{create: []int{0}}},
		{"waits for the first pod", ordered, "u", actions{}},
		{"fills a gap before shrinking", ordered, "U-UU", actions{create: []int{1}}},
		{"replaces a failed pod", ordered, "Uf", actions{remove: []int{1}}},
		{"shrinks from the top", ordered, "UUUUU", actions{remove: []int{4}}},
		{"shrinks one pod at a time", ordered, "UUUUt", actions{}},
		{"does not shrink past a second broken pod", ordered, "UUUuu", actions{}},
		{"updates from the top", ordered, "OOU", actions{remove: []int{1}}},
		{"is stuck on a broken pod, even an outdated one", ordered, "UUo", actions{}},
		{"stops at the partition", desiredState{end: 3, ordered: true, rolling: true, partition: 2, maxUnavailable: 1}, "OOU", actions{}},
		{"OnDelete", desiredState{end: 3, ordered: true, maxUnavailable: 1}, "OOO", actions{}},
		{"updates two at a time", desiredState{end: 3, ordered: true, rolling: true, maxUnavailable: 2}, "OOO", actions{remove: []int{2, 1}}},
		{"a later first ordinal", desiredState{first: 1, end: 3, ordered: true}, "UUU", actions{remove: []int{0}}},
		{"parallel starts and stops all", parallel, "-u-UU", actions{create: []int{0, 2}, remove: []int{4, 3}}},
		{"parallel still updates one at a time", parallel, "OOu", actions{}},
		{"parallel is not stuck", parallel, "UUo", actions{remove: []int{2}}},
	} {
		replicas := map[int]replica{}
		for ordinal, letter := range test.pods {
			if r, exists := letters[letter]; exists {
				replicas[ordinal] = r
			}
		}
		if got := plan(test.desired, replicas); !slices.Equal(got.create, test.want.create) || !slices.Equal(got.remove, test.want.remove) {
			t.Errorf("%s: got %+v, want %+v", test.name, got, test.want)
		}
	}
}
