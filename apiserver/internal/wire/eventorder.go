package wire

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
)

// sortEventsByOccurrence puts a list of Events in the order in which they last happened. It leaves a list of any
// other kind as it is.
//
// This is for kubectl get events --sort-by=.lastTimestamp. A timestamp has whole seconds, and simulated controllers
// do several things in one second. kubectl's sort shuffles rows whose timestamps are equal, unless the rows are
// sorted already.
func sortEventsByOccurrence(objects []catalog.Object) {
	if len(objects) == 0 {
		return
	}
	if _, isEvent := objects[0].(*corev1.Event); !isEvent {
		return
	}
	revision := func(object catalog.Object) int64 {
		n, _ := strconv.ParseInt(object.GetResourceVersion(), 10, 64) // the store writes only numbers
		return n
	}
	slices.SortFunc(objects, func(a, b catalog.Object) int {
		return cmp.Or(a.(*corev1.Event).LastTimestamp.Compare(b.(*corev1.Event).LastTimestamp.Time), cmp.Compare(revision(a), revision(b)))
	})
}
