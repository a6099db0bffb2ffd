package scenario

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/apiserver/kubectl"
	"github.com/gitopsim/gitopsim/internal/yamltext"
)

// Manifests is the apply step. It works like kubectl apply -f -, with this text as the input.
type Manifests string

func (m *Manifests) validate() error {
	return require("the text of the manifests", strings.TrimSpace(string(*m)) != "")
}

func (m *Manifests) play(env stepEnv) error {
	return m.sendAll(env, "kubectl-client-side-apply", func(client apiserver.Client, object *unstructured.Unstructured) error {
		_, err := kubectl.Apply(client, object, kubectl.ApplyOptions{})
		return err
	})
}

// createStep works like kubectl create -f -, with this text as the input.
type createStep string

func (c *createStep) validate() error { return (*Manifests)(c).validate() }

func (c *createStep) play(env stepEnv) error {
	return (*Manifests)(c).sendAll(env, "kubectl-create", func(client apiserver.Client, object *unstructured.Unstructured) error {
		_, err := client.Create(object)
		return err
	})
}

// sendAll sends each object. Like kubectl, it continues after a failure and reports all the failures at the
// end.
func (m *Manifests) sendAll(env stepEnv, manager string, send func(apiserver.Client, *unstructured.Unstructured) error) error {
	objects, err := m.objects()
	if err != nil {
		return fmt.Errorf("error: error parsing STDIN: %w", err)
	}
	if len(objects) == 0 {
		return errors.New("error: no objects passed to apply")
	}
	return env.write(manager, func(client apiserver.Client) error {
		client.Strict = true
		var failures []error
		for _, object := range objects {
			if resource, ok := client.Resource(object.GroupVersionKind()); ok {
				object.SetNamespace(namespaceFor(resource, object.GetNamespace()))
			}
			isNew := client.Get(apiserver.RefTo(object)) == nil
			if err := send(client, object); err != nil {
				failures = append(failures, fromStdin(err, isNew))
			}
		}
		return allAsKubectl(failures)
	})
}

// fromStdin words an error as kubectl does when it reads its manifests from "-".
func fromStdin(err error, isNew bool) error {
	text := err.Error()
	if _, fromServer := statusOf(err); fromServer && isNew {
		text = `error when creating "STDIN": ` + text
	}
	return kubectlError{text, err}
}

func (m *Manifests) objects() ([]*unstructured.Unstructured, error) {
	if err := yamltext.Check([]byte(*m)); err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	collect := func(item runtime.Object) error {
		objects = append(objects, item.(*unstructured.Unstructured))
		return nil
	}
	for decoder := utilyaml.NewYAMLOrJSONDecoder(strings.NewReader(string(*m)), 4096); ; {
		var document runtime.RawExtension
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if len(document.Raw) == 0 {
			continue
		}
		object, _, err := unstructured.UnstructuredJSONScheme.Decode(document.Raw, nil, nil)
		if err != nil {
			return nil, err
		}
		if list, ok := object.(*unstructured.UnstructuredList); ok {
			_ = list.EachListItem(collect)
		} else {
			_ = collect(object)
		}
	}
}
