package apiserver

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// With pretty=true, Kubernetes' serializer encodes the whole response, so that is the reference.
func TestFastJSONMatchesTheSerializer(t *testing.T) {
	s := serve(t)
	s.do(func() {
		s.create(widgetCRD)
		for n := range 300 {
			s.putConfigMap(fmt.Sprint("map-", n), "web")
			s.create(strings.Replace(blueWidget, "name: blue", fmt.Sprint("name: blue-", n), 1))
		}
	})
	for path, objects := range map[string]int{
		"/api/v1/configmaps?limit=290":                                 290,
		"/apis/example.com/v1beta1/widgets?limit=290":                  290,
		"/apis/example.com/v1beta1/widgets?limit=2":                    2,
		"/apis/example.com/v1beta1/namespaces/default/widgets/blue-7?": 1,
	} {
		_, streamed := s.send(http.MethodGet, path, "")
		_, pretty := s.send(http.MethodGet, path+"&pretty=true", "")
		var whole bytes.Buffer
		s.check(json.Compact(&whole, []byte(pretty)))
		s.equal(streamed, whole.String()+"\n")
		s.equal(strings.Count(streamed, `"uid"`), objects)
	}
}
