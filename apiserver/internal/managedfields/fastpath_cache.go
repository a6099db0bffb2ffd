package managedfields

import (
	"bytes"
	"net"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// maxCachedResults is the size at which a FieldSetCache is emptied.
const maxCachedResults = 256

// FieldSetCache caches the ownership results of one tracker's recent writes of typed objects. It pays off
// because a controller writes the same fields in one object after another.
//
// It is safe because a result depends only on the tracker, the fields written and removed, the field sets
// owned before, and which of those sets is the writer's. Each tracker has its own cache, and the key holds
// all the rest verbatim, except for a pod's IP.
type FieldSetCache struct {
	once   sync.Once
	layout *layout

	mu      sync.Mutex
	results map[string]cachedResult
}

type cachedResult struct {
	ownershipResult
	podIPKey string
}

// diffPool reuses the buffers of typedDiffs.
var diffPool = sync.Pool{New: func() any { return new(typedDiff) }}

// assignOwnershipCached computes the same result as assignOwnership, using a typedDiff and the FieldSetCache.
// It returns false if it cannot handle the write.
func (t Tracker) assignOwnershipCached(w Write, kind typed.ParseableType, writer int) (ownershipResult, bool) {
	p := t.Cache
	if _, custom := w.Object.(*unstructured.Unstructured); custom || p == nil {
		return ownershipResult{}, false
	}
	p.once.Do(func() { p.layout = t.withoutIgnored(newLayout(reflect.TypeOf(w.Object), kind.Schema, kind.TypeRef)()) })
	s := diffPool.Get().(*typedDiff)
	defer diffPool.Put(s)
	*s = typedDiff{written: s.written[:0], removed: s.removed[:0], key: s.key[:0]}
	if s.compare(p.layout, reflect.ValueOf(w.Live), reflect.ValueOf(w.Object)); s.gaveUp {
		return ownershipResult{}, false
	}
	key, podIPKey := withoutPodIP(s.cacheKey(w.LiveEntries, writer))
	if found, ok := p.find(key); ok {
		return found.forPodIP(podIPKey), true
	}
	written, removed := &fieldpath.Set{}, &fieldpath.Set{}
	if written.FromJSON(strings.NewReader(s.written.String())) != nil || removed.FromJSON(strings.NewReader(s.removed.String())) != nil {
		return ownershipResult{}, false
	}
	result, err := t.assignOwnership(w.LiveEntries, writer, written, removed)
	if err == nil {
		p.add(key, cachedResult{result, podIPKey})
	}
	return result, err == nil
}

// withoutIgnored removes from a layout the top-level fields that the tracker ignores completely. For example,
// a status tracker ignores the spec.
func (t Tracker) withoutIgnored(l *layout) *layout {
	filter := t.Ignored[fieldpath.APIVersion(t.Kind.GroupVersion().String())]
	if filter == nil {
		return l
	}
	return &layout{granularity: l.granularity, fields: slices.DeleteFunc(slices.Clone(l.fields), func(f field) bool {
		parts := fieldpath.NewSet(fieldpath.MakePathOrDie(f.JsonName))
		for _, part := range f.layout().fields {
			parts.Insert(fieldpath.MakePathOrDie(f.JsonName, part.JsonName))
		}
		return f.layout().granularity == byField && filter.Filter(parts).Empty()
	})}
}

func (p *FieldSetCache) find(key []byte) (cachedResult, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	found, ok := p.results[string(key)]
	return found, ok
}

func (p *FieldSetCache) add(key []byte, result cachedResult) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.results == nil || len(p.results) == maxCachedResults {
		p.results = map[string]cachedResult{}
	}
	p.results[string(key)] = result
}

// cacheKey joins the writer's index, the diff and the owned field sets. The separator is a zero byte, which
// JSON never contains.
func (s *typedDiff) cacheKey(liveEntries Entries, writer int) []byte {
	s.key = append(strconv.AppendInt(s.key, int64(writer), 10), 0)
	s.key = append(append(append(s.key, s.written...), 0), s.removed...)
	for _, entry := range liveEntries {
		s.key = append(append(s.key, 0), entry.FieldsV1.GetRawBytes()...)
	}
	return s.key
}

// podIPKeyPrefix starts the FieldsV1 key of an item of status.podIPs. That key is the only difference between
// the field sets of pods from the same template.
const podIPKeyPrefix = `"k:{\"ip\":\"`

// withoutPodIP replaces the pod IP item in a cache key with a placeholder, and returns that item too. A key
// with several different IPs is left unchanged, because their order would matter.
func withoutPodIP(key []byte) (rest []byte, podIPKey string) {
	start := bytes.Index(key, []byte(podIPKeyPrefix))
	if start < 0 {
		return key, ""
	}
	name, _, _ := bytes.Cut(key[start:], []byte(`}":`))
	ip := bytes.TrimSuffix(name[len(podIPKeyPrefix):], []byte(`\"`))
	if net.ParseIP(string(ip)) == nil || bytes.Count(key, name) != bytes.Count(key, []byte(podIPKeyPrefix)) {
		return key, ""
	}
	return bytes.ReplaceAll(key, name, []byte{1}), string(name)
}

// forPodIP returns the cached result, adjusted for a pod with the given IP item.
func (p cachedResult) forPodIP(podIPKey string) ownershipResult {
	if podIPKey == p.podIPKey {
		return p.ownershipResult
	}
	move := func(set *metav1.FieldsV1) *metav1.FieldsV1 {
		if !bytes.Contains(set.GetRawBytes(), []byte(p.podIPKey)) {
			return set
		}
		return metav1.NewFieldsV1(strings.ReplaceAll(set.GetRawString(), p.podIPKey, podIPKey))
	}
	moved := ownershipResult{unchanged: p.unchanged, gained: move(p.gained)}
	for _, set := range p.kept {
		moved.kept = append(moved.kept, move(set))
	}
	return moved
}
