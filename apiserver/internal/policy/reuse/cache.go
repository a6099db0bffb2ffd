package reuse

import (
	"slices"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/content"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// Request gives the fields of the AdmissionRequest that an evaluation sees.
type Request interface {
	Field(name string) (value content.Value, present bool)
}

const (
	// maxBytes bounds the fingerprints in a cache. A full cache is emptied.
	maxBytes = 8 << 20
	// bytesPerResult is what a result counts as, apart from its fingerprint.
	bytesPerResult = 200
	// maxGroups bounds the fingerprints that are computed for one rule and one request.
	maxGroups = 8
)

// Cache holds the results of rules. Apart from the request, all that a reusable result depends on must be the same for
// as long as the cache is used. The zero value is an empty cache. It is not safe for concurrent use.
type Cache[Rule comparable, Result any] struct {
	rules       map[Rule]*results[Result]
	bytes       int
	fingerprint fingerprint
}

// results are those of one rule.
type results[Result any] struct {
	groups       []*group[Result] // the most recently used first
	hits, misses int
}

// group has the results of evaluations that read the same parts, by the values in those parts.
type group[Result any] struct {
	listed        *part
	description   string
	byFingerprint map[string]Result
}

// Evaluate returns the result of an earlier evaluation of a rule, if the request has the same values in all that it read.
// Otherwise it calls evaluate, which must list its reads. The result is shared, and must not be changed.
//
// If the cache is nil, nothing is reused.
func (c *Cache[Rule, Result]) Evaluate(rule Rule, request Request, evaluate func(*Reads) Result) Result {
	if c == nil || !shortcuts.Enabled() {
		return evaluate(nil)
	}
	known := c.resultsOf(rule)
	if !known.isWorthTrying() {
		known.misses++
		return evaluate(nil)
	}
	for i, g := range known.groups {
		if result, ok := g.byFingerprint[string(c.fingerprint.of(request, g.listed))]; ok {
			known.hits++
			known.use(i)
			return result
		}
	}
	known.misses++
	reads := newReads()
	result := evaluate(reads)
	// A result that depends on the whole request is not kept, because no other request has the same uid.
	if reads.IsListing() && reads.request.extent == 0 && reads.request.items == nil {
		g := known.groupFor(reads.request)
		key := string(c.fingerprint.of(request, g.listed))
		g.byFingerprint[key] = result
		c.bytes += len(key) + bytesPerResult
	}
	return result
}

func (c *Cache[Rule, Result]) resultsOf(rule Rule) *results[Result] {
	if c.rules == nil || c.bytes > maxBytes {
		c.rules, c.bytes = map[Rule]*results[Result]{}, 0
	}
	known := c.rules[rule]
	if known == nil {
		known = &results[Result]{}
		c.rules[rule] = known
	}
	return known
}

// isWorthTrying reports whether to use the cache for the next request. A rule whose results are rarely reused, such as
// one that reads the object's name, uses it for only one request in 16.
func (r *results[Result]) isWorthTrying() bool { return r.misses < 128+8*r.hits || r.misses%16 == 0 }

// use moves a group to the front.
func (r *results[Result]) use(at int) {
	used := r.groups[at]
	copy(r.groups[1:], r.groups[:at])
	r.groups[0] = used
}

func (r *results[Result]) groupFor(listed *part) *group[Result] {
	description := string(listed.describe(nil))
	at := slices.IndexFunc(r.groups, func(g *group[Result]) bool { return g.description == description })
	if at < 0 {
		at = min(len(r.groups), maxGroups-1)
		r.groups = append(r.groups[:at], &group[Result]{listed, description, map[string]Result{}})
	}
	r.use(at)
	return r.groups[0]
}
