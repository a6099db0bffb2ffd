package helmrelease

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"
	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/action"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/sops"
)

var errKeyNotFound = errors.New("key not found")

// mergeValues merges each entry of valuesFrom in order, and then the inline values. The function get returns an object
// or nil. The notices name values that cannot be known.
//
// An entry with a targetPath is set after the inline values have been merged in, and the result shares their maps and
// lists. So it changes the inline values too, and survives the last merge unless it replaces one of their top-level keys.
func mergeValues(hr *helmv2.HelmRelease, get func(apiserver.Ref) apiserver.Object) (values helm.Values, notices []string, err error) {
	inline := hr.GetValues()
	for _, from := range hr.Spec.ValuesFrom {
		ref := apiserver.Ref{Kind: from.Kind, Namespace: hr.Namespace, Name: from.Name}
		text, err := readKey(ref, get(ref), from.GetValuesKey())
		switch {
		case err != nil && from.Optional:
			continue
		case err != nil:
		case from.TargetPath != "":
			values = loader.MergeMaps(values, inline)
			err = setValue(values, from.TargetPath, text, from.Literal)
		default:
			var file map[string]any
			if err = yamltext.Unmarshal([]byte(text), &file); len(file) == 0 && sops.HasPlaceholder(text) {
				notices, err = append(notices, fmt.Sprintf("the values in key %s of %s are encrypted, so the chart is rendered without them", from.GetValuesKey(), ref)), nil
			}
			values = loader.MergeMaps(values, file)
		}
		if err != nil {
			return nil, nil, valuesError(ref, from, err)
		}
	}
	return loader.MergeMaps(values, inline), notices, nil
}

func valuesError(ref apiserver.Ref, from helmv2.ValuesReference, cause error) error {
	kind := from.Kind
	if from.Optional {
		kind = "optional " + kind
	}
	err := fmt.Errorf("could not resolve %s chart values reference '%s/%s' with key '%s': %w", kind, ref.Namespace, ref.Name, from.GetValuesKey(), cause)
	return action.About(FailedObject{Ref: ref, ValuesKey: from.GetValuesKey()}, err)
}

func readKey(ref apiserver.Ref, object apiserver.Object, key string) (string, error) {
	switch object := object.(type) {
	case *corev1.Secret:
		if data, ok := object.Data[key]; ok {
			return string(data), nil
		}
	case *corev1.ConfigMap:
		if text, ok := object.Data[key]; ok {
			return text, nil
		}
	default:
		return "", controller.NotFound(ref)
	}
	return "", errKeyNotFound
}

// maxListItems limits the list items that one targetPath entry can make: a short text such as a[65535]=1 makes many.
const maxListItems = 1 << 20

var (
	setSyntax = regexp.MustCompile(`[\\,\[\]{}]`)
	listIndex = regexp.MustCompile(`\[([\\+\d]*\d)\]`) // Helm removes backslashes and a sign
)

// setValue is --set, or --set-string for a value that is literal or in quotes.
func setValue(values helm.Values, path, value string, literal bool) error {
	parse := strvals.ParseInto
	isQuoted := func(quote string) bool { return strings.HasPrefix(value, quote) && strings.HasSuffix(value, quote) }
	if literal {
		parse, value = strvals.ParseIntoString, setSyntax.ReplaceAllString(value, `\$0`)
	} else if isQuoted(`"`) || isQuoted(`'`) {
		parse, value = strvals.ParseIntoString, strings.Trim(value, `"'`)
	}
	assignment, items := path+"="+value, 0
	for _, match := range listIndex.FindAllStringSubmatch(assignment, -1) {
		index, _ := strconv.Atoi(strings.ReplaceAll(match[1], `\`, ""))
		if items += min(index, strvals.MaxIndex); items > maxListItems {
			return fmt.Errorf("its list indexes add up to more than the limit of %d", maxListItems)
		}
	}
	return parse(assignment, values)
}
