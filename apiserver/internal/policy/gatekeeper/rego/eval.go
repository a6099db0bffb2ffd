package rego

import (
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/topdown"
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
func (p *Program) Violations(in Input) ([]string, error) {
	if p.unsupported != nil {
		return nil, p.unsupported
	}
	work := &budget{}
	input := ast.NewTerm(LazyValueOf(map[string]any{"review": in.Review, "parameters": in.Parameters}))
	query := topdown.NewQuery(p.query).WithCompiler(p.compiler).WithInput(input).WithStore(inventoryStore{read: in.Inventory}).
		WithBuiltins(guardedBuiltins()).WithCancel(work).WithTime(in.Now).WithSeed(&seededReader{seed: in.Seed}).WithMetrics(metrics.NoOp())

	var messages []string
	distinct := ast.NewSet()
	err := query.Iter(context.Background(), func(result topdown.QueryResult) error {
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
	if work.stopped != nil {
		return nil, work.stopped
	}
	slices.Sort(messages)
	return messages, err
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
