package admit

import (
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/informers/core"
	"k8s.io/client-go/informers/internalinterfaces"
	"k8s.io/client-go/informers/networking"
	"k8s.io/client-go/informers/node"
	"k8s.io/client-go/informers/scheduling"
	"k8s.io/client-go/informers/storage"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/cache"
)

// storedInformers implements the part of an informer factory that admission plugins use. It starts no
// goroutines and caches nothing: its listers read the store.
type storedInformers struct {
	informers.SharedInformerFactory
	objects Objects
}

func (f storedInformers) Core() core.Interface             { return core.New(f, "", nil) }
func (f storedInformers) Networking() networking.Interface { return networking.New(f, "", nil) }
func (f storedInformers) Node() node.Interface             { return node.New(f, "", nil) }
func (f storedInformers) Scheduling() scheduling.Interface { return scheduling.New(f, "", nil) }
func (f storedInformers) Storage() storage.Interface       { return storage.New(f, "", nil) }

func (f storedInformers) InformerFor(example runtime.Object, _ internalinterfaces.NewInformerFunc) cache.SharedIndexInformer {
	kinds, _, err := scheme.Scheme.ObjectKinds(example)
	if err != nil {
		panic(err) // a client-go type is always in client-go's scheme
	}
	return storedInformer{index: storedIndex{objects: f.objects, kind: kinds[0].GroupKind()}}
}

type storedInformer struct {
	cache.SharedIndexInformer
	index storedIndex
}

func (i storedInformer) HasSynced() bool           { return true }
func (i storedInformer) GetIndexer() cache.Indexer { return i.index }

// kindInformer is an informer for a kind that is known only at run time.
type kindInformer struct{ index storedIndex }

func (i kindInformer) Informer() cache.SharedIndexInformer { return storedInformer{index: i.index} }

func (i kindInformer) Lister() cache.GenericLister {
	return cache.NewGenericLister(i.index, schema.GroupResource{Group: i.index.kind.Group, Resource: i.index.kind.Kind})
}

// storedIndex implements the part of cache.Indexer that listers use.
type storedIndex struct {
	cache.Indexer
	objects Objects
	kind    schema.GroupKind
}

func (x storedIndex) GetByKey(key string) (any, bool, error) {
	namespace, name, err := cache.SplitMetaNamespaceKey(key)
	if err != nil {
		return nil, false, nil // a malformed key matches no object
	}
	object := x.objects.Get(x.kind, namespace, name)
	return object, object != nil, nil
}

func (x storedIndex) List() []any { return x.inNamespace("") }

// Index implements the namespace index, which is the only index that listers use.
func (x storedIndex) Index(_ string, example any) ([]any, error) {
	object, err := meta.Accessor(example)
	if err != nil {
		return nil, err
	}
	return x.inNamespace(object.GetNamespace()), nil
}

func (x storedIndex) inNamespace(namespace string) []any {
	objects := x.objects.List(x.kind, namespace)
	items := make([]any, len(objects))
	for i, object := range objects {
		items[i] = object
	}
	return items
}
