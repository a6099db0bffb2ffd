package rego

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/reuse"
)

// Value is JSON in the form that OPA evaluates.
type Value = ast.Value

// ValueOf converts decoded JSON, any part of which may be a Value already. The result is safe for concurrent use.
func ValueOf(json any) Value { return ast.MustInterfaceToValue(json) }

// LazyValueOf is like ValueOf, but converts each field when it is first read. The result is not safe for concurrent use.
func LazyValueOf(object map[string]any) Value { return ast.LazyObject(object) }

// Input is all that a run can read.
type Input struct {
	Review, Parameters Value
	Now                time.Time
	// Inventory returns data.inventory, and Seed a random number. They are called only if the code needs them.
	Inventory func() Value
	Seed      func() uint64
}

// NotEvaluatedError says why a run has no result: the code needs the outside world, or exceeds a limit.
type NotEvaluatedError string

func (e NotEvaluatedError) Error() string { return string(e) }

var messageKey, detailsKey = ast.StringTerm("msg"), ast.StringTerm("details")

// Violations runs the program, and returns the message of each violation. An error is a [NotEvaluatedError], or
// else one that OPA would report in a real cluster too.
//
// It lists what the run has read of input.review.
func (p *Program) Violations(in Input, reads *reuse.Reads) (messages []string, err error) {
	if p.unsupported != nil {
		return nil, p.unsupported
	}
	work := &budget{heads: p.heads}
	if reads.IsListing() {
		work.coverage = newCoverage()
	}
	if messages, err = p.run(in, work); work.stopped != nil {
		messages, err = nil, work.stopped
	} else if err != nil {
		reads.MarkNotReusable() // an error's text may quote any value
	}
	p.listReads(reads, work.coverage)
	slices.Sort(messages)
	return messages, err
}

func (p *Program) run(in Input, work *budget) (messages []string, err error) {
	defer func() {
		if failure := recover(); failure != nil && work.stopped == nil { // the budget panics to stop a step at once
			work.stopped = NotEvaluatedError(fmt.Sprintf("its Rego failed unexpectedly: %v", failure))
		}
	}()
	input := ast.NewTerm(LazyValueOf(map[string]any{"review": in.Review, "parameters": in.Parameters}))
	query := topdown.NewQuery(p.query).WithCompiler(p.compiler).WithInput(input).WithStore(inventoryStore{read: in.Inventory}).
		WithBuiltins(guardedBuiltins()).WithCancel(work).WithQueryTracer(work).
		WithVirtualCache(scalarKeyCache{topdown.NewVirtualCache()}).
		WithTime(in.Now).WithSeed(&seededReader{seed: in.Seed}).WithMetrics(metrics.NoOp())

	distinct := ast.NewSet()
	err = query.Iter(context.Background(), func(result topdown.QueryResult) error {
		violation := result[violationVariable]
		message := violation.Get(messageKey)
		if message == nil {
			return nil
		}
		text, ok := message.Value.(ast.String)
		if !ok {
			return errors.New("the msg of a violation is not a string")
		}
		identity := ast.ArrayTerm(message, ast.ObjectTerm())
		if details := violation.Get(detailsKey); details != nil {
			identity = ast.ArrayTerm(message, details)
		}
		if !distinct.Contains(identity) {
			distinct.Add(identity)
			messages = append(messages, string(text))
		}
		return nil
	})
	return messages, err
}

// scalarKeyCache is OPA's cache of the results of rules and functions, but holds none whose argument is a list, a set or
// an object. To look for one would read all of that argument, whatever the function reads of it.
type scalarKeyCache struct{ topdown.VirtualCache }

func (c scalarKeyCache) Get(key ast.Ref) (result *ast.Term, undefined bool) {
	if slices.ContainsFunc(key, isCollection) {
		return nil, false
	}
	return c.VirtualCache.Get(key)
}

func (c scalarKeyCache) Put(key ast.Ref, result *ast.Term) {
	if !slices.ContainsFunc(key, isCollection) {
		c.VirtualCache.Put(key, result)
	}
}

func isCollection(term *ast.Term) bool {
	switch term.Value.(type) {
	case *ast.Array, ast.Set, ast.Object:
		return true
	}
	return false
}

// inventoryStore serves data.inventory. A query calls only Read.
type inventoryStore struct {
	storage.Store
	read func() Value
}

func (s inventoryStore) Read(_ context.Context, _ storage.Transaction, path storage.Path) (any, error) {
	notFound := &storage.Error{Code: storage.NotFoundErr}
	if len(path) == 0 || path[0] != "inventory" {
		return nil, notFound
	}
	found := ast.NewTerm(s.read())
	for _, name := range path[1:] {
		key := ast.StringTerm(name)
		if _, isArray := found.Value.(*ast.Array); isArray {
			index, err := strconv.Atoi(name)
			if err != nil {
				return nil, notFound
			}
			key = ast.InternedTerm(index)
		}
		if found = found.Get(key); found == nil {
			return nil, notFound
		}
	}
	return found.Value, nil
}

// seededReader gives OPA its random bytes. It asks for its seed on the first read.
type seededReader struct {
	seed   func() uint64
	source *rand.ChaCha8
}

func (r *seededReader) Read(bytes []byte) (int, error) {
	if r.source == nil {
		var key [32]byte
		binary.BigEndian.PutUint64(key[:], r.seed())
		r.source = rand.NewChaCha8(key)
	}
	return r.source.Read(bytes)
}
