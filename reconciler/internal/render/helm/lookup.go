package helm

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
)

// LookupQuery has the arguments of the template function lookup. An empty name asks for a list.
type LookupQuery struct {
	APIVersion, Kind, Namespace, Name string
}

// Lookup is a query with the cluster's answer. If the object does not exist, both Object and Error are empty.
type Lookup struct {
	Query  LookupQuery
	Object map[string]any
	Error  string
}

// lookups implements the template function. A renderer cannot reach a cluster, so it notes what it was not told.
type lookups struct {
	known      []Lookup
	unanswered []LookupQuery
}

func (l *lookups) lookup(apiVersion, kind, namespace, name string) (map[string]any, error) {
	query := LookupQuery{apiVersion, kind, namespace, name}
	i := slices.IndexFunc(l.known, func(known Lookup) bool { return known.Query == query })
	switch {
	case i < 0 && !slices.Contains(l.unanswered, query):
		l.unanswered = append(l.unanswered, query)
	case i >= 0 && l.known[i].Error != "":
		return map[string]any{}, errors.New(l.known[i].Error)
	case i >= 0 && l.known[i].Object != nil:
		return runtime.DeepCopyJSON(l.known[i].Object), nil // a template may modify it
	}
	return map[string]any{}, nil
}
