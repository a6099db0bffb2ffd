package mutation

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/api"
)

// errExternalData is the answer of a writer whose value comes from a Provider.
var errExternalData = errors.New("the value is external data")

func decode(value apiextensionsv1.JSON) (decoded any) {
	_ = json.Unmarshal(value.Raw, &decoded) // it was encoded from a stored object, and is empty only for null
	return decoded
}

// assign returns the writer of an Assign.
func (m *Mutator) assign() (writer, error) {
	source, last := m.spec.Parameters.Assign, m.path[len(m.path)-1]
	sources := []bool{source.Value != nil, source.FromMetadata != nil, source.ExternalData != nil}
	switch {
	case len(slices.DeleteFunc(sources, func(isSet bool) bool { return !isSet })) != 1:
		return nil, errors.New("assign must have exactly one of value, fromMetadata and externalData")
	case source.Value != nil:
		value := decode(*source.Value)
		return func(any, api.Subject) (any, error) { return value, nil }, checkListItem(last, value)
	case last.isItem:
		return nil, errors.New("only a value can be assigned to a list item")
	case source.ExternalData != nil:
		return func(any, api.Subject) (any, error) { return nil, errExternalData }, nil
	case source.FromMetadata.Field == "name":
		return func(_ any, object api.Subject) (any, error) { return object.GetName(), nil }, nil
	case source.FromMetadata.Field == "namespace":
		return func(_ any, object api.Subject) (any, error) { return object.GetNamespace(), nil }, nil
	}
	return nil, fmt.Errorf("fromMetadata.field is %q, and must be name or namespace", source.FromMetadata.Field)
}

// checkListItem checks that a value which is assigned to a list item has that item's key.
func checkListItem(last step, value any) error {
	object, isObject := value.(map[string]any)
	switch {
	case !last.isItem:
	case last.key == nil:
		return errors.New("can't append to a globbed list")
	case !isObject:
		return fmt.Errorf("invalid value: `%+v`, only objects can be added to keyed lists", value)
	case !reflect.DeepEqual(object[last.field], last.key):
		return fmt.Errorf("adding object to list with different key %s: list key %v, object key %v", last.field, last.key, object[last.field])
	}
	return nil
}

// assignMetadata returns the writer of an AssignMetadata, which can only add a label or an annotation.
func (m *Mutator) assignMetadata() (writer, error) {
	parents := []step{{field: "labels"}, {field: "annotations"}}
	if len(m.path) != 3 || m.path[0].field != "metadata" || !slices.Contains(parents, m.path[1]) || m.path[2].isItem {
		return nil, fmt.Errorf("invalid location for assignmetadata %s: %s", m.Ref.Name, m.spec.Location)
	}
	if value := m.spec.Parameters.Assign.Value; value != nil {
		if _, ok := decode(*value).(string); !ok {
			return nil, fmt.Errorf("spec.parameters.assign.value field must be a string for AssignMetadata %q", m.Ref.Name)
		}
	}
	return m.assign()
}

// modifySet returns the writer of a ModifySet.
func (m *Mutator) modifySet() (writer, error) {
	var values []any
	for _, value := range m.spec.Parameters.Values.FromList {
		values = append(values, decode(value))
	}
	has := func(list []any, item any) bool {
		return slices.ContainsFunc(list, func(other any) bool { return reflect.DeepEqual(item, other) })
	}
	prunes := m.spec.Parameters.Operation == "prune"
	return func(current any, _ api.Subject) (any, error) {
		list, ok := current.([]any)
		switch {
		case !ok && current != nil:
			return nil, fmt.Errorf("%+v is not a list of values, cannot treat it as a set", current)
		case prunes && current == nil:
			return nil, nil
		case prunes:
			return slices.DeleteFunc(slices.Clone(list), func(item any) bool { return has(values, item) }), nil
		}
		list = append([]any{}, list...)
		for _, value := range values {
			if !has(list, value) {
				list = append(list, value)
			}
		}
		return list, nil
	}, nil
}

// imageParts splits an image into its domain, its path, and its tag or digest with the separator. The first element of
// the name is a domain only if it has a dot or a port, or is localhost.
var imageParts = regexp.MustCompile(`(?s)^(?:(localhost|[^/]*[.:][^/]*)/)?([^:@]*)(.*)$`)

// assignImage returns the writer of an AssignImage.
func (m *Mutator) assignImage() (writer, error) {
	p := m.spec.Parameters
	switch {
	case p.AssignDomain+p.AssignPath+p.AssignTag == "":
		return nil, errors.New("at least one of [assignDomain, assignPath, assignTag] must be set")
	case p.AssignDomain != "" && imageParts.FindStringSubmatch(p.AssignDomain + "/")[1] != p.AssignDomain:
		return nil, fmt.Errorf("assignDomain %q must be a fully-qualified domain name or localhost", p.AssignDomain)
	case strings.ContainsAny(p.AssignPath, ":@ ") || p.AssignPath != strings.ToLower(strings.Trim(p.AssignPath, "/")):
		return nil, fmt.Errorf("assignPath %q must be a valid docker image path", p.AssignPath)
	case p.AssignTag != "" && (len(p.AssignTag) < 2 || !strings.ContainsAny(p.AssignTag[:1], ":@")):
		return nil, fmt.Errorf("assignTag %q must be a valid docker image tag or digest starting with ':' or '@'", p.AssignTag)
	case p.AssignDomain == "" && imageParts.FindStringSubmatch(p.AssignPath)[1] != "":
		return nil, fmt.Errorf("assignDomain must be set if the first part of assignPath %q can be read as a domain", p.AssignPath)
	}
	return func(current any, _ api.Subject) (any, error) {
		image, ok := current.(string)
		if !ok && current != nil {
			return nil, fmt.Errorf("expected value at AssignImage location to be a string, got %v of type %T", current, current)
		}
		parts := imageParts.FindStringSubmatch(image)
		image = cmp.Or(p.AssignPath, parts[2]) + cmp.Or(p.AssignTag, parts[3])
		if domain := cmp.Or(p.AssignDomain, parts[1]); domain != "" {
			image = domain + "/" + image
		}
		return image, nil
	}, nil
}
