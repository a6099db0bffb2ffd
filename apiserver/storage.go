package apiserver

import (
	"fmt"
	"iter"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/apiserver/internal/services"
	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/store"
)

// tableSeparator separates the cluster from the kind in a table's name, as in "staging|Deployment.apps".
const tableSeparator = "|"

// The store indexes objects by tags. A tag consists of the cluster's name, one of these prefixes, and a
// value.
const (
	ownerTag      = "|o"
	termTag       = "|t"
	kindTag       = "|k" // the kind that an established CRD defines
	allocationTag = "|c" // a Service's cluster IP or node port
)

// The kinds that the server itself treats specially.
var (
	podKind       = schema.GroupKind{Kind: "Pod"}
	eventKind     = schema.GroupKind{Kind: "Event"}
	namespaceKind = schema.GroupKind{Kind: "Namespace"}
	crdKind       = schema.GroupKind{Group: apiextensionsv1.GroupName, Kind: "CustomResourceDefinition"}
)

func (r Reader) table(kind schema.GroupKind) string {
	if name, ok := r.builtinTables[kind]; ok {
		return name
	}
	return tableName(r.cluster, kind)
}

func tableName(cluster string, kind schema.GroupKind) string {
	if kind.Kind == eventKind.Kind && kind.Group == "events.k8s.io" {
		kind = eventKind
	}
	return cluster + tableSeparator + kind.Kind + "." + kind.Group
}

var builtinTablesByCluster = lru.New[string, map[schema.GroupKind]string](64)

// builtinTables returns the table names of a cluster's built-in kinds, so that each lookup need not build one.
func builtinTables(cluster string) map[schema.GroupKind]string {
	names, ok := builtinTablesByCluster.Get(cluster)
	if !ok {
		names = map[schema.GroupKind]string{}
		for _, resource := range catalog.Builtin().All {
			names[resource.Kind.GroupKind()] = tableName(cluster, resource.Kind.GroupKind())
		}
		builtinTablesByCluster.Put(cluster, names, 1)
	}
	return names
}

func (r Reader) key(ref Ref) store.Key {
	return store.Key{Table: r.table(ref.GroupKind()), Namespace: ref.Namespace, Name: ref.Name}
}

func (r Reader) tagged(prefix, value string) []Object {
	return collect(r.view.Tagged(r.cluster + prefix + value))
}

func (r Reader) namespace(name string) *corev1.Namespace {
	namespace, _ := r.Get(RefIn(namespaceKind, "", name)).(*corev1.Namespace)
	return namespace
}

func collect(values iter.Seq2[store.Key, any]) []Object {
	var objects []Object
	for _, value := range values {
		objects = append(objects, value.(Object))
	}
	return objects
}

func tagsOf(cluster string, index func(Object) []string, object Object) []string {
	var tags []string
	for _, owner := range object.GetOwnerReferences() {
		tags = append(tags, cluster+ownerTag+string(owner.UID))
	}
	if index != nil {
		for _, term := range index(object) {
			tags = append(tags, cluster+termTag+term)
		}
	}
	switch o := object.(type) {
	case *corev1.Service:
		for _, allocation := range services.Allocations(o) {
			tags = append(tags, cluster+allocationTag+allocation)
		}
	case *apiextensionsv1.CustomResourceDefinition:
		if established(o) {
			tags = append(tags, cluster+kindTag+kindOfCRD(o).String())
		}
	}
	return tags
}

// Decoder returns the decoder for objects that a Server has saved. The index must be the Config.Index of that
// Server.
func Decoder(index func(Object) []string) store.Decoder {
	return func(key store.Key, data []byte) (any, []string, error) {
		separator := strings.LastIndex(key.Table, tableSeparator)
		if separator < 0 {
			return nil, nil, fmt.Errorf("table %q holds no kind", key.Table)
		}
		var object Object
		var err error
		if resource := catalog.Builtin().ByKind(schema.ParseGroupKind(key.Table[separator+1:]).WithVersion("")); resource != nil {
			object, err = resource.Unmarshal(data)
		} else {
			custom := &unstructured.Unstructured{}
			object, err = custom, json.Unmarshal(data, &custom.Object)
		}
		if err != nil {
			return nil, nil, err
		}
		return object, tagsOf(key.Table[:separator], index, object), nil
	}
}
