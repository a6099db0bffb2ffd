package journal_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/store"
)

func TestAnUpdateNamesItsFields(t *testing.T) {
	old := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "1", Labels: map[string]string{"tier": "web"}}}
	old.Spec.Replicas = ptr.To[int32](5)
	old.Spec.Template.Spec.Containers = []corev1.Container{{Name: "main", Image: "web:1"}}
	next := old.DeepCopy()
	next.ResourceVersion, next.Generation, next.Labels = "2", 2, nil
	next.Spec.Replicas = ptr.To[int32](2)
	next.Spec.Template.Spec.Containers[0].Image = "web:2"

	want := []journal.Field{
		{Path: "metadata.labels.tier", From: `"web"`},
		{Path: "spec.replicas", From: "5", To: "2"},
		{Path: "spec.template.spec.containers[0].image", From: `"web:1"`, To: `"web:2"`},
	}
	if diff := cmp.Diff(want, journal.EntryFor(apiserver.Change{Old: old, New: next}).Fields); diff != "" {
		t.Error(diff)
	}
}

func TestAnUpdateOfOnlyTimestampsIsSkipped(t *testing.T) {
	at := func(when string) apiserver.Object {
		return &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"reconciledAt": when}}}
	}
	j := journal.In(store.New())
	entry := journal.EntryFor(apiserver.Change{Old: at("2026-01-01T12:00:00Z"), New: at("2026-01-01T13:00:00Z")})
	entry.Time = time.Unix(1, 0)
	j.Append(entry)
	if head := j.Head(); head != (journal.Head{}) {
		t.Errorf("got %+v", head)
	}
}

func TestOnlyAControllersTimesAreTimestamps(t *testing.T) {
	const noon, one = "2026-01-01T12:00:00Z", "2026-01-01T13:00:00Z"
	for _, test := range []struct {
		group, path, from, to string
		recorded              bool
	}{
		{"", "data/startTime", noon, one, true},
		{"", "data/resourceVersion", "1", "2", true},
		{"apps", "spec/template/metadata/annotations/restartedAt", noon, one, true},
		{"example.com", "spec/expiresAt", noon, one, true},
		{"example.com", "spec/resourceVersion", "1", "2", true},
		{"example.com", "status/responseTime", "5ms", "9s", true},
		{"example.com", "status/lastSyncTime", noon, one, false},
		{"example.com", "status/source/resourceVersion", "1", "2", false},
		{"example.com", "metadata/resourceVersion", "1", "2", false},
		{"coordination.k8s.io", "spec/renewTime", "2026-01-01T12:00:00.000000Z", one, false},
	} {
		with := func(value string) apiserver.Object {
			content := map[string]any{}
			if err := unstructured.SetNestedField(content, value, strings.Split(test.path, "/")...); err != nil {
				t.Fatal(err)
			}
			return &unstructured.Unstructured{Object: content}
		}
		j := journal.In(store.New())
		entry := journal.EntryFor(apiserver.Change{Ref: apiserver.Ref{Group: test.group}, Old: with(test.from), New: with(test.to)})
		entry.Time = time.Unix(1, 0)
		stored, _ := j.Get(j.Append(entry))
		moved, shown := j.Head().LastChanged.Equal(entry.Time), strings.Contains(stored.String(), test.to)
		if moved != test.recorded || shown != test.recorded {
			t.Errorf("%s: counts as a change: %t, is shown: %t; want both to be %t", test.path, moved, shown, test.recorded)
		}
	}
}

func TestSecretValuesAreHidden(t *testing.T) {
	secret := func(password string) apiserver.Object {
		return &corev1.Secret{Data: map[string][]byte{"password": []byte(password)}}
	}
	j := journal.In(store.New())
	ref := apiserver.Ref{Kind: "Secret", Name: "db"}
	entry, _ := j.Get(j.Append(journal.EntryFor(apiserver.Change{Actor: "kubectl", Ref: ref, Old: secret("a"), New: secret("b")})))
	if got, want := entry.String(), `kubectl updated Secret db: data.password "(hidden)" → "(hidden)"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheOldestEntriesAreDropped(t *testing.T) {
	j := journal.In(store.New())
	for range journal.MaxEntries + 2 {
		j.Append(journal.Entry{Verb: journal.Created})
	}
	for first := range j.Since(0) {
		if first.Sequence != 3 {
			t.Errorf("the oldest entry is %d, want 3", first.Sequence)
		}
		break
	}
}
