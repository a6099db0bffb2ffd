package apiserver

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// With pretty=true, Kubernetes' serializer encodes the whole list, so that response is the reference.
func TestFastListMatchesTheSerializer(t *testing.T) {
	s := serve(t)
	s.do(func() {
		s.create(widgetCRD)
		for n := range 300 {
			s.putConfigMap(fmt.Sprint("map-", n), "web")
			s.create(strings.Replace(blueWidget, "name: blue", fmt.Sprint("name: blue-", n), 1))
		}
	})
	for _, path := range []string{"/api/v1/configmaps?limit=290", "/apis/example.com/v1beta1/widgets?limit=290"} {
		_, streamed := s.send(http.MethodGet, path, "")
		_, pretty := s.send(http.MethodGet, path+"&pretty=true", "")
		var whole bytes.Buffer
		s.check(json.Compact(&whole, []byte(pretty)))
		s.equal(streamed, whole.String()+"\n")
		s.equal(strings.Count(streamed, `"uid"`), 290)
	}
}
