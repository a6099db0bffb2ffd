package generate

import (
	"bytes"
	"errors"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// MissingAnswerError says that a generator would call an external service, and that no GeneratorAnswer
// supplies the response.
type MissingAnswerError struct {
	Generator, Subject, Namespace string
}

func (e *MissingAnswerError) Error() string {
	return fmt.Sprintf("gitopsim asks no outside service: create a GeneratorAnswer (gitopsim.dev/v1alpha1) in namespace %s with generator: %s and subject: %q",
		e.Namespace, e.Generator, e.Subject)
}

// findAnswer returns the GeneratorAnswer for a request to an external service. If several match, the most
// specific one wins, and then the first by name.
func (r *Run) findAnswer(generator, subject string, input map[string]apiextensionsv1.JSON) (*api.GeneratorAnswerSpec, error) {
	var best *api.GeneratorAnswerSpec
	for _, object := range r.Home.List(api.GeneratorAnswerKind, r.Set.Namespace) {
		candidate, err := api.Decode[api.GeneratorAnswer](object)
		if err != nil {
			return nil, err
		}
		if spec := &candidate.Spec; answerMatches(spec, generator, subject, input) && (best == nil || specificity(spec) > specificity(best)) {
			best = spec
		}
	}
	switch {
	case best == nil:
		return nil, &MissingAnswerError{generator, subject, r.Set.Namespace}
	case best.Error != "":
		return nil, errors.New(best.Error)
	}
	return best, nil
}

func answerMatches(spec *api.GeneratorAnswerSpec, generator, subject string, input map[string]apiextensionsv1.JSON) bool {
	for key, want := range spec.Input {
		if !bytes.Equal(want.Raw, input[key].Raw) {
			return false
		}
	}
	return spec.Generator == generator && (spec.Subject == "" || spec.Subject == subject)
}

func specificity(spec *api.GeneratorAnswerSpec) int {
	return len(spec.Input) + min(len(spec.Subject), 1)
}
