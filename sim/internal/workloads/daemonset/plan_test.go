package daemonset

import (
	"fmt"
	"strings"
	"testing"
)

func TestPlan(t *testing.T) {
	// Each word is a node and each letter a pod. A node with ~ gets no new pod but may keep its pods. A node with
	// ! may not keep them.
	letters := map[rune]daemonPod{
		'U': {updated: true, ready: true, available: true}, 'u': {updated: true},
		'O': {ready: true, available: true}, 'o': {},
		't': {terminating: true}, 'f': {updated: true, finished: true},
	}
	replacing, surging := updateStrategy{rolling: true, maxUnavailable: 1}, updateStrategy{rolling: true, maxSurge: 1}
	for _, test := range []struct {
		name                  string
		strategy              updateStrategy
		nodes, create, remove string
	}{
		{"creates pods on eligible empty nodes", replacing, "- U ~ !", "0", ""},
		{"deletes only the pods that may not stay", replacing, "~U !U", "", "1U"},
		{"keeps the oldest of two", replacing, "Uu", "", "0u"},
		{"removes a failed pod", replacing, "f", "", "0f"},
		{"updates one node", replacing, "O O O", "", "0O"},
		{"waits for the old pod to go", replacing, "t O O", "", ""},
		{"waits for the new pod", replacing, "u O O", "", ""},
		{"replaces all broken pods", replacing, "O o o", "", "1o 2o"},
		{"OnDelete", updateStrategy{}, "O O", "", ""},
		{"surges on one node", surging, "O O", "0", ""},
		{"waits for the surge", surging, "Ou O", "", ""},
		{"deletes the replaced pod and surges on the next node", surging, "OU O", "1", "0O"},
	} {
		var nodes []nodeState
		for i, word := range strings.Fields(test.nodes) {
			state := nodeState{node: fmt.Sprint(i), shouldRun: !strings.ContainsAny(word, "~!"), mayKeep: !strings.Contains(word, "!")}
			for _, letter := range word {
				if d, exists := letters[letter]; exists {
					d.name = state.node + string(letter)
					state.pods = append(state.pods, d)
				}
			}
			nodes = append(nodes, state)
		}
		if got := plan(test.strategy, nodes); strings.Join(got.create, " ") != test.create || strings.Join(got.remove, " ") != test.remove {
			t.Errorf("%s: got %+v, want to create on %q and remove %q", test.name, got, test.create, test.remove)
		}
	}
}
