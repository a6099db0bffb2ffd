//go:build conformance

package conformance

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// step is one request, as testdata/requests.yaml describes it.
type step struct {
	Name   string          `json:"name"`
	Do     string          `json:"do"`
	Type   string          `json:"type"`
	Accept string          `json:"accept"`
	Body   json.RawMessage `json:"body"`
	Raw    string          `json:"raw"`
	Repeat int             `json:"repeat"`
	Await  bool            `json:"await"`
	Expect int             `json:"expect"`
}

// mediaTypes are the short names that steps use.
var mediaTypes = map[string]string{
	"":          "application/json",
	"yaml":      "application/yaml",
	"merge":     "application/merge-patch+json",
	"json":      "application/json-patch+json",
	"strategic": "application/strategic-merge-patch+json",
	"apply":     "application/apply-patch+yaml",
	"table":     "application/json;as=Table;v=v1;g=meta.k8s.io",
	"metadata":  "application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io",
	"metadatas": "application/json;as=PartialObjectMetadataList;v=v1;g=meta.k8s.io",
}

// result holds the parts of an HTTP response that are compared.
type result struct {
	Code     int
	Warnings []string
	Body     any
}

func (s *server) send(request step) (result, error) {
	last, _ := json.Marshal(s.last)
	field := func(name string) string {
		value, _, _ := unstructured.NestedString(s.last, "metadata", name)
		return value
	}
	quote := strings.NewReplacer("$LAST", string(last), "$RV", field("resourceVersion"), "$UID", field("uid"), "$CONTINUE", field("continue"),
		"$FILL", strings.Repeat("x", request.Repeat), "$NS", "namespaces/shop")
	method, target, _ := strings.Cut(quote.Replace(request.Do), " ")
	r, err := http.NewRequest(method, s.url+target, strings.NewReader(quote.Replace(cmp.Or(request.Raw, string(request.Body)))))
	if err != nil {
		return result{}, err
	}
	r.Header = http.Header{
		"Authorization": {"Bearer " + token}, "User-Agent": {"tester/1"},
		"Content-Type": {cmp.Or(mediaTypes[request.Type], request.Type)}, "Accept": {cmp.Or(mediaTypes[request.Accept], request.Accept)},
	}
	response, err := s.client.Do(r)
	if err != nil {
		return result{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if object := map[string]any(nil); response.StatusCode < http.StatusMultipleChoices && json.Unmarshal(data, &object) == nil {
		s.last = object
	}
	return result{Code: response.StatusCode, Warnings: response.Header.Values("Warning"), Body: parse(data, response.Header.Get("Content-Type"))}, err
}

// parse decodes a response body as one document, as a list of watch events, or else as text.
func parse(data []byte, contentType string) any {
	if converted, err := yaml.YAMLToJSON(data); contentType == mediaTypes["yaml"] && err == nil {
		data = converted
	}
	var documents []any
	for decoder := json.NewDecoder(bytes.NewReader(data)); decoder.More(); {
		var document any
		if decoder.Decode(&document) != nil {
			return string(data)
		}
		documents = append(documents, document)
	}
	if len(documents) == 1 {
		return documents[0]
	}
	return documents
}

func load(t *testing.T, file string, into any) {
	data, err := os.ReadFile(path.Join("testdata", file))
	check(t, err)
	check(t, yaml.UnmarshalStrict(data, into))
}

// sample is a valid object, and a merge patch that makes it invalid.
type sample struct {
	Object  unstructured.Unstructured `json:"object"`
	Invalid json.RawMessage           `json:"invalid"`
}

// lifecycleSteps returns steps that use every verb on the sample.
func (s sample) lifecycleSteps(t *testing.T) []step {
	kind := s.Object.GroupVersionKind()
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	collection := path.Join("/apis", kind.Group, kind.Version)
	if kind.Group == "" {
		collection = "/api/v1"
	}
	if s.Object.GetNamespace() != "" {
		collection += "/$NS"
	}
	collection += "/" + resource.Resource
	item, only := collection+"/"+s.Object.GetName(), "?fieldSelector=metadata.name="+s.Object.GetName()
	valid, err := s.Object.MarshalJSON()
	check(t, err)
	invalid, err := jsonpatch.MergePatch(valid, s.Invalid)
	check(t, err)
	steps := []step{
		{Name: "missing", Do: "GET " + item},
		{Name: "create invalid", Do: "POST " + collection, Body: invalid, Expect: http.StatusUnprocessableEntity},
		{Name: "create", Do: "POST " + collection, Body: valid, Expect: http.StatusCreated},
		{Name: "create again", Do: "POST " + collection, Body: valid},
		{Name: "list", Do: "GET " + collection + only},
		{Name: "table", Do: "GET " + item + "?includeObject=None", Accept: "table"},
		{Name: "get", Do: "GET " + item},
		{Name: "put back", Do: "PUT " + item, Raw: "$LAST"},
		{Name: "patch invalid", Do: "PATCH " + item, Type: "merge", Body: s.Invalid},
		{Name: "label", Do: "PATCH " + item, Type: "strategic", Raw: `{"metadata":{"labels":{"tier":"gold"}}}`},
		{Name: "apply", Do: "PATCH " + item + "?fieldManager=applier", Type: "apply", Body: valid},
		{Name: "replace", Do: "PUT " + item + "?dryRun=All", Body: valid},
		{Name: "delete", Do: "DELETE " + item},
		{Name: "after delete", Do: "GET " + item},
	}
	for i := range steps {
		steps[i].Name = s.Object.GetAPIVersion() + " " + kind.Kind + ": " + steps[i].Name
	}
	return steps
}
