package rules

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/jmespath"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/lookup"
)

// load computes a variable of a rule's context.
func (e evaluation) load(entry api.ContextEntry) (value any, err error) {
	switch {
	case entry.Variable != nil:
		value, err = e.loadVariable(entry.Name, *entry.Variable)
	case entry.ConfigMap != nil:
		if value, err = e.loadConfigMap(*entry.ConfigMap); err != nil {
			err = fmt.Errorf("failed to retrieve config map for context entry %s: %w", entry.Name, err)
		}
	case entry.APICall != nil:
		value, err = e.loadAPICall(entry.Name, *entry.APICall)
	case entry.ImageRegistry != nil:
		e.Budget.Stop("it reads an image's metadata from a registry")
	case entry.GlobalReference != nil:
		e.Budget.Stop("it reads a GlobalContextEntry")
	default:
		e.Budget.Stop("its context has a kind of entry that is not modelled")
	}
	return jmespath.WithFloats(value), err
}

func (e evaluation) reader() lookup.Reader {
	e.Reads.MarkNotReusable()
	return lookup.Reader{Cluster: e.write.Cluster, Budget: e.Budget}
}

func (e evaluation) loadVariable(name string, variable api.Variable) (any, error) {
	source, sourceErr := e.Substitute(variable.Value)
	fallback, fallbackErr := e.Substitute(variable.Default)
	expression, err := e.SubstituteText(variable.JMESPath)
	if err = cmp.Or(err, fallbackErr, sourceErr); err != nil {
		return nil, fmt.Errorf("failed to substitute variables in context entry %s: %w", name, err)
	}
	value := source
	if expression != "" && variable.Value != nil {
		value, err = e.Search(expression, jmespath.WithFloats(source))
	} else if expression != "" {
		value, err = e.Query(expression)
	}
	switch {
	case err == nil && value != nil:
		return value, nil
	case fallback != nil:
		return fallback, nil
	case err != nil:
		return nil, fmt.Errorf("failed to apply jmespath %s to variable <nil>: %w", expression, err)
	}
	return nil, fmt.Errorf("failed to add context entry for variable %s since it evaluated to nil", name)
}

func (e evaluation) loadConfigMap(source api.ObjectName) (any, error) {
	source, err := substitute(e, source)
	if err != nil {
		return nil, err
	}
	own := e.rule.Policy.Ref.Namespace
	namespace := cmp.Or(source.Namespace, own, corev1.NamespaceDefault)
	if own != "" && namespace != own {
		return nil, fmt.Errorf("configMap namespace %q is different from policy namespace %q", namespace, own)
	}
	object, err := e.reader().Get(corev1.SchemeGroupVersion.WithKind("ConfigMap"), namespace, source.Name)
	if object == nil {
		return nil, cmp.Or(err, fmt.Errorf("failed to get configmap %s/%s : configmaps %q not found", namespace, source.Name, source.Name))
	}
	return map[string]any{"data": object["data"], "metadata": object["metadata"]}, nil
}

func (e evaluation) loadAPICall(name string, call api.APICall) (any, error) {
	if call.Service != nil {
		e.Budget.Stop("it calls a service over HTTP")
	}
	call, err := substitute(e, call)
	if err != nil {
		return nil, fmt.Errorf("failed to substitute variables in context entry %s: %w", name, err)
	}
	response, err := e.call(call)
	switch {
	case err != nil && call.Default != nil:
		return call.Default, nil
	case err != nil:
		return nil, fmt.Errorf("failed to fetch data for APICall: failed to %s resource with raw url: %s: %w", cmp.Or(call.Method, "GET"), call.URLPath, err)
	case call.JMESPath == "":
		return response, nil
	}
	value, err := e.Search(call.JMESPath, jmespath.WithFloats(response))
	if err != nil {
		return nil, fmt.Errorf("failed to apply JMESPath %s for context entry %s: %w", call.JMESPath, name, err)
	}
	return value, nil
}

func (e evaluation) call(call api.APICall) (map[string]any, error) {
	if own := e.rule.Policy.Ref.Namespace; own != "" {
		path, _, _ := strings.Cut(call.URLPath, "?")
		if q, _ := lookup.ParsePath(path); q.Namespace != own && (q.Resource != "namespaces" || q.Name != own) {
			return nil, errors.New("a namespaced policy can read only its own namespace")
		}
	}
	body := map[string]any{}
	for _, field := range call.Data {
		body[field.Key] = field.Value
	}
	return e.reader().Call(call.Method, call.URLPath, body)
}

// substitute fills in the variables in all the fields of a struct.
func substitute[T any](e evaluation, source T) (result T, err error) {
	var document any
	if err := api.Decode(source, &document); err != nil {
		return result, err
	}
	if document, err = e.Substitute(document); err != nil {
		return result, err
	}
	err = api.Decode(document, &result)
	return result, err
}
