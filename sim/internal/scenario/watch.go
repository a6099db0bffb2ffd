package scenario

import (
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// invariant checks one partial object of a never or an always step.
type invariant interface {
	// start checks the objects that exist when the step is played. It is called with the world lock held.
	start(apiserver.Reader)
	// observe checks a write of an object of the right kind. It is called with the world lock held.
	observe(apiserver.Reader, apiserver.Change)
	// finish returns an error if the invariant held only because it checked nothing.
	finish() error
}

// watch is what the invariants have in common. The world lock guards it.
type watch struct {
	env    stepEnv
	target target
	// want holds the fields to match.
	want object
	// fitsSchema is true once the partial object has passed the schema check of a served kind. A CRD may be
	// installed or upgraded after the step, so until then the check is repeated at each write.
	fitsSchema bool
	// schemaErr is the result of the latest schema check.
	schemaErr error
}

// startWatches checks each partial object now, and at every write until the session ends.
func (env stepEnv) startWatches(partials []yamlValue, newInvariant func(*watch) invariant) error {
	return env.world.Do(func() error {
		for _, partial := range partials {
			w, reader := &watch{env: env, target: targetOf(partial)}, env.cluster.API.Reader
			w.checkSchema(reader)
			if resource, served := reader.Resource(w.target.kind); served && !resource.Custom && w.schemaErr != nil {
				return w.schemaErr
			}
			check := newInvariant(w)
			check.start(reader)
			env.session.stops = append(env.session.stops, env.world.WatchEveryWrite(func(c *world.Cluster, change apiserver.Change) {
				if c.Name == env.cluster.Name && change.Ref.GroupKind() == w.target.kind.GroupKind() {
					w.checkSchema(c.API.Reader)
					check.observe(c.API.Reader, change)
				}
			}))
			env.checkAtEnd(func() error {
				// If the CRD has been deleted, the last check that had its schema stands.
				if _, served := env.reader().Resource(w.target.kind); served || w.schemaErr == nil {
					w.checkSchema(env.reader())
				}
				if w.schemaErr != nil {
					return w.schemaErr
				}
				return check.finish()
			})
		}
		return nil
	})
}

func (w *watch) checkSchema(reader apiserver.Reader) {
	if !w.fitsSchema {
		_, served := reader.Resource(w.target.kind)
		w.want, w.schemaErr = w.env.checkSchema(reader, w.target)
		w.fitsSchema = served && w.schemaErr == nil
	}
}

// violate records that the invariant is broken now, unless the session already has a violation.
func (w *watch) violate(ref apiserver.Ref, text string) {
	session, at, schemaErr := w.env.session, w.env.world.Loop.Now(), w.schemaErr
	if session.violation != nil {
		return
	}
	// The journal gets the write after the watchers do, so the history is read later.
	session.violation = func() error {
		if schemaErr != nil {
			return locate(w.env.file, w.target.Line, schemaErr)
		}
		subject := ref.String()
		if ref.Name == "" {
			subject = w.target.describe(w.env.reader())
		}
		return locate(w.env.file, 0, errorAt(w.target.Line, "%s: %s%s", subject, text, w.env.historyUntil(ref, at)))
	}
}

func (w *watch) elapsed() time.Duration { return w.env.world.Loop.Now().Sub(w.env.world.Origin.Start) }

func roundElapsed(elapsed time.Duration) time.Duration {
	if elapsed > time.Minute {
		return elapsed.Truncate(time.Second)
	}
	return elapsed
}
