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
	ordered := shape{end: 3, ordered: true, rolling: true, maxUnavailable: 1}
	parallel := shape{end: 3, rolling: true, maxUnavailable: 1}
	for _, test := range []struct {
		name  string
		shape shape
		pods  string
		want  moves
	}{
		{"creates the first pod first", ordered, "", moves{create: []int{0}}},
		{"waits for the first pod", ordered, "u", moves{}},
		{"fills a gap before shrinking", ordered, "U-UU", moves{create: []int{1}}},
		{"replaces a failed pod", ordered, "Uf", moves{remove: []int{1}}},
		{"shrinks from the top", ordered, "UUUUU", moves{remove: []int{4}}},
		{"shrinks one pod at a time", ordered, "UUUUt", moves{}},
		{"does not shrink past a second broken pod", ordered, "UUUuu", moves{}},
		{"updates from the top", ordered, "OOU", moves{remove: []int{1}}},
		{"is stuck on a broken pod, even an outdated one", ordered, "UUo", moves{}},
		{"stops at the partition", shape{end: 3, ordered: true, rolling: true, partition: 2, maxUnavailable: 1}, "OOU", moves{}},
		{"OnDelete", shape{end: 3, ordered: true, maxUnavailable: 1}, "OOO", moves{}},
		{"updates two at a time", shape{end: 3, ordered: true, rolling: true, maxUnavailable: 2}, "OOO", moves{remove: []int{2, 1}}},
		{"a later first ordinal", shape{first: 1, end: 3, ordered: true}, "UUU", moves{remove: []int{0}}},
		{"parallel starts and stops all", parallel, "-u-UU", moves{create: []int{0, 2}, remove: []int{4, 3}}},
		{"parallel still updates one at a time", parallel, "OOu", moves{}},
		{"parallel is not stuck", parallel, "UUo", moves{remove: []int{2}}},
	} {
		replicas := map[int]replica{}
		for ordinal, letter := range test.pods {
			if r, exists := letters[letter]; exists {
				replicas[ordinal] = r
			}
		}
		if got := plan(test.shape, replicas); !slices.Equal(got.create, test.want.create) || !slices.Equal(got.remove, test.want.remove) {
			t.Errorf("%s: got %+v, want %+v", test.name, got, test.want)
		}
	}
}
