package rollout

import (
	"slices"
	"testing"
)

func TestSplit(t *testing.T) {
	for _, test := range []struct {
		replicas       int64
		share          float64
		surge          bool
		canary, stable int64
	}{
		{10, 0.2, true, 2, 8},
		{4, 0.2, false, 1, 3},
		{4, 0.2, true, 1, 4},
		{5, 0.5, true, 3, 3},
		{5, 0.5, false, 3, 2},
		{10, 0.01, false, 1, 9},
		{10, 0.99, false, 9, 1},
		{1, 0.1, true, 1, 1},
		{1, 0.1, false, 0, 1},
		{3, 0, true, 0, 3},
		{3, 1, true, 3, 0},
		{0, 0.5, true, 0, 0},
	} {
		if canary, stable := split(test.replicas, test.share, test.surge); canary != test.canary || stable != test.stable {
			t.Errorf("%+v: got %d and %d", test, canary, stable)
		}
	}
}

func TestApproach(t *testing.T) {
	limits := bounds{replicas: 4, maxSurge: 1, maxUnavailable: 1}
	for _, test := range []struct {
		name string
		sets []size
		want []int64
	}{
		{"an update begins with the surge and the allowed loss", []size{{4, 4, 0}, {0, 0, 4}}, []int64{3, 1}},
		{"no old pod goes while the new ones are not ready", []size{{3, 3, 0}, {2, 0, 4}}, []int64{3, 2}},
		{"an old pod goes for each ready one", []size{{3, 3, 0}, {2, 2, 4}}, []int64{1, 2}},
		{"pods that are not ready go at once", []size{{3, 3, 4}, {2, 0, 0}}, []int64{3, 0}},
		{"a smaller Rollout loses its extra pods", []size{{9, 9, 4}}, []int64{4}},
	} {
		if got := limits.approach(test.sets); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", test.name, got, test.want)
		}
	}
}
