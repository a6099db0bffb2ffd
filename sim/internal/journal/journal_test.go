package journal_test

import (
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
	entry := journal.EntryFor(apiserver.Change{Old: at("noon"), New: at("one")})
	entry.Time = time.Unix(1, 0)
	j.Append(entry)
	if head := j.Head(); head != (journal.Head{}) {
		t.Errorf("got %+v", head)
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
