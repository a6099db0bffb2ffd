package api

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

func TestMatch(t *testing.T) {
	shop := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop", Labels: map[string]string{"env": "prod"}}}
	subjects := []Subject{
		{Kind: schema.GroupKind{Kind: "Pod"}, Object: &metav1.ObjectMeta{GenerateName: "web-", Labels: map[string]string{"app": "web"}}, Namespace: shop},
		{Kind: schema.GroupKind{Kind: "Namespace"}, Object: shop},
		{Kind: schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}, Object: &metav1.ObjectMeta{Name: "fast"}},
	}
	// Each value says whether the Pod, the Namespace and the StorageClass match.
	for text, want := range map[string][3]bool{
		`{}`: {true, true, true},
		`{kinds: [{apiGroups: [""], kinds: ["*"]}]}`:      {true, true, false},
		`{kinds: [{apiGroups: [apps], kinds: [Pod]}]}`:    {false, false, false},
		`{scope: Cluster}`:                                {false, true, true},
		`{scope: Namespaced}`:                             {true, false, false},
		`{namespaces: [other]}`:                           {false, false, true},
		`{namespaces: ["*ho*"]}`:                          {true, true, true},
		`{excludedNamespaces: ["*op"]}`:                   {false, false, true},
		`{namespaceSelector: {matchLabels: {env: test}}}`: {false, false, true},
		`{labelSelector: {matchLabels: {app: web}}}`:      {true, false, false},
		`{name: web-*}`:                                   {true, false, false},
		`{name: fast}`:                                    {false, false, true},
		`{source: Generated}`:                             {false, false, false},
	} {
		var match Match
		if err := yaml.UnmarshalStrict([]byte(text), &match); err != nil {
			t.Fatal(err)
		}
		matcher, err := NewMatcher(match)
		var got [3]bool
		for i, subject := range subjects {
			got[i] = matcher.Matches(subject)
		}
		if err != nil || got != want {
			t.Errorf("%s: got %v, %v, want %v", text, got, err, want)
		}
	}
}
