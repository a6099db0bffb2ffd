package scenario

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/addon"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
)

// No schema lists names, labels or the keys of a ConfigMap, and an assertion may rightly be about one that never
// exists. So this file takes a word for a typo only if it is one keystroke away from a word in a live object,
// and no manifest, patch or commit has it.

// resembles reports whether the target would select a live object if its namespace had not been left out, or if
// some words were spelt differently. It returns those words.
func (t target) resembles(live apiserver.Object) (words []string, ok bool) {
	near := func(written, actual string) bool {
		if matchText(written, actual) {
			return true
		}
		word := misspeltWord(written, actual)
		if word != "" {
			words = append(words, word)
		}
		return word != ""
	}
	if t.name != "" && !near(t.name, live.GetName()) || t.namespace != "" && live.GetNamespace() != "" && !near(t.namespace, live.GetNamespace()) {
		return nil, false
	}
	labels := live.GetLabels()
	for key, value := range t.labels {
		keys := []string{key}
		if _, has := labels[key]; !has {
			keys = slices.Sorted(maps.Keys(labels))
		}
		if !slices.ContainsFunc(keys, func(actual string) bool { return near(key, actual) && near(value, labels[actual]) }) {
			return nil, false
		}
	}
	return words, !t.selects(live)
}

// lookalikes holds the objects that an absent or never step would have forbidden but for a slip. It maps the
// words in doubt, joined by spaces, to a description of the first such object. No words means that the namespace
// was left out.
type lookalikes map[string]string

func (l lookalikes) observe(env stepEnv, reader apiserver.Reader, t target, live apiserver.Object, forbidden object) {
	words, similar := t.resembles(live)
	slices.Sort(words)
	key := strings.Join(words, " ")
	// The objects that every cluster starts with say nothing about what "any Pod" was meant to cover.
	preinstalled := t.name == "" && len(t.labels) == 0 &&
		(live.GetCreationTimestamp().Time.Before(env.world.Origin.Start) || addon.IsOwnNamespace(reader, live.GetNamespace()))
	if !similar || preinstalled || l[key] != "" {
		return
	}
	if got, err := t.content(reader, live); err == nil && (matcher{forbidding: true}).matches(forbidden, got) {
		l[key] = t.describeLive(live)
	}
}

func (l lookalikes) mistake(env stepEnv, t target) error {
	if len(l) == 0 || env.everExisted(t) {
		return nil
	}
	described, given := t.describe(env.reader()), givenTo(env.world)
	for _, words := range slices.Sorted(maps.Keys(l)) {
		if words == "" {
			return mistakeAt(t.Line, "metadata.namespace is left out, so this is about %s and misses %s; write the namespace, even if it is %s", described, l[words], metav1.NamespaceDefault)
		}
		if !slices.ContainsFunc(strings.Fields(words), given.hasWord) {
			return mistakeAt(t.Line, "%s never existed, and no manifest has the word %q; did you mean %s?", described, strings.Fields(words)[0], l[words])
		}
	}
	return nil
}

// everExisted reports whether the journal knows the one object that the target names.
func (env stepEnv) everExisted(t target) bool {
	if !t.namesOneObject() {
		return false
	}
	ref := t.ref(env.reader())
	for entry := range journal.At(env.world.Store.Published()).Backward() {
		if entry.Ref == ref && entry.Cluster == env.cluster.Name && entry.Verb != journal.EventEmitted {
			return true
		}
	}
	return false
}

// keySpelling tracks the map keys of a partial object, and the names and types of its lists' items, over the
// objects that it is compared with.
type keySpelling map[writtenKey]keyEvidence

type writtenKey struct{ path, key string }

type keyEvidence struct {
	// seen is true if an object had the key.
	seen bool
	// similar is a key that an object had instead.
	similar string
}

func (k keySpelling) observe(path string, want, got any) {
	if items, ok := containedItems(want, got); ok {
		want = items
	}
	switch want := want.(type) {
	case object:
		fields, _ := got.(object)
		for key, value := range want {
			k.compare(writtenKey{path, key}, slices.Collect(maps.Keys(fields)))
			k.observe(joinPath(path, key), value, fields[key])
		}
	case []any:
		items, _ := got.([]any)
		for _, wanted := range want {
			key, id := itemID(wanted)
			for _, item := range items {
				k.observe(path, wanted, item)
				fields, _ := item.(object)
				if actual, ok := fields[key].(string); ok {
					k.compare(writtenKey{joinPath(path, key), id}, []string{actual})
				}
			}
		}
	}
}

func (k keySpelling) compare(written writtenKey, actual []string) {
	evidence := k[written]
	if evidence.seen = evidence.seen || slices.Contains(actual, written.key); !evidence.seen {
		for _, key := range actual {
			if misspeltWord(written.key, key) != "" {
				evidence.similar = max(evidence.similar, key)
			}
		}
	}
	k[written] = evidence
}

func (k keySpelling) mistake(env stepEnv, t target) error {
	for _, written := range slices.SortedFunc(maps.Keys(k), func(a, b writtenKey) int {
		return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.key, b.key))
	}) {
		evidence := k[written]
		if evidence.seen || evidence.similar == "" || slices.Contains(env.declaredFields(t), joinPath(written.path, written.key)) {
			continue
		}
		if !givenTo(env.world).hasWord(misspeltWord(written.key, evidence.similar)) {
			return mistakeAt(t.Line, "%s never had %q in %s, and no manifest has it; did you mean %s?",
				t.describe(env.reader()), written.key, cmp.Or(written.path, "its top level"), evidence.similar)
		}
	}
	return nil
}
