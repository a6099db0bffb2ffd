package scenario

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
)

// Assertion is an assertion that is made from Go, about one object in the home cluster.
type Assertion struct {
	Named
	// Partial is the YAML of the fields to match. If it is empty, the assertion is about the object's existence.
	Partial string
}

// Expect works like an expect step.
func (s *Session) Expect(ctx context.Context, a Assertion) error {
	if strings.TrimSpace(a.Partial) == "" {
		return errors.New("the expectation is empty; write {} to check only that the object exists")
	}
	return s.assert(ctx, "Expect", a, func(partials []yamlValue) Step { return Step{Expect: new(expectStep(partials))} })
}

// Absent works like an absent step.
func (s *Session) Absent(ctx context.Context, object Named) error {
	return s.assert(ctx, "Absent", Assertion{Named: object}, func(partials []yamlValue) Step { return Step{Absent: new(absentStep(partials))} })
}

// Eventually works like an eventually step.
func (s *Session) Eventually(ctx context.Context, within time.Duration, a Assertion) error {
	return s.assert(ctx, "Eventually", a, func(partials []yamlValue) Step {
		return Step{Eventually: &eventuallyStep{Within: Duration{within}, Expect: partials}}
	})
}

// Never works like a never step.
func (s *Session) Never(ctx context.Context, a Assertion) error {
	return s.assert(ctx, "Never", a, func(partials []yamlValue) Step { return Step{Never: new(neverStep(partials))} })
}

// Always works like an always step.
func (s *Session) Always(ctx context.Context, a Assertion) error {
	return s.assert(ctx, "Always", a, func(partials []yamlValue) Step { return Step{Always: new(alwaysStep(partials))} })
}

// assert plays an assertion as a step. Errors have the method's name in place of a file.
func (s *Session) assert(ctx context.Context, method string, a Assertion, stepFor func([]yamlValue) Step) error {
	partial, err := a.partial(s.world.Home.API.At(s.world.Store.Published()))
	if err != nil {
		return locate(method, 0, err)
	}
	return s.Play(ctx, &Scenario{File: method, Steps: []Step{stepFor([]yamlValue{partial})}})
}

// partial returns the assertion as a whole partial object.
func (a Assertion) partial(reader apiserver.Reader) (yamlValue, error) {
	ref, resource, err := a.Resolve(reader)
	if err != nil {
		return yamlValue{}, err
	}
	parsed := yamlValue{Data: object{}}
	if strings.TrimSpace(a.Partial) != "" {
		if _, err := decode([]byte(a.Partial), &parsed); err != nil {
			return yamlValue{}, err
		}
	}
	content, ok := parsed.Data.(object)
	if !ok {
		return yamlValue{}, fmt.Errorf("%q is not a map of fields", a.Partial)
	}
	identity := unstructured.Unstructured{Object: content}
	for _, field := range [][2]string{{identity.GetKind(), ref.Kind}, {identity.GetNamespace(), ref.Namespace}, {identity.GetName(), ref.Name}} {
		if written, meant := field[0], field[1]; written != "" && written != meant {
			return yamlValue{}, fmt.Errorf("the fields name %q, but the assertion is about %s", written, ref)
		}
	}
	if identity.GetAPIVersion() == "" {
		identity.SetAPIVersion(resource.Kind.GroupVersion().String())
	}
	identity.SetKind(ref.Kind)
	identity.SetNamespace(a.Namespace)
	identity.SetName(ref.Name)
	partial := yamlValue{Data: content}
	return partial, validatePartials([]yamlValue{partial})
}
