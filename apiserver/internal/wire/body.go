// Package wire is the API's HTTP encoding. It reads request bodies within size limits, and writes objects,
// lists and watch events as JSON, YAML or protobuf.
package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"go.yaml.in/yaml/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/endpoints/handlers/negotiation"
)

const (
	// maxBody limits the size of a request's body, both before and after its YAML aliases are expanded.
	maxBody = 3 << 20
	// maxDepth limits how deeply maps and lists may be nested.
	maxDepth = 256
)

func tooLarge() error {
	return apierrors.NewRequestEntityTooLargeError(fmt.Sprint("limit is ", maxBody))
}

func tooDeep() error {
	return apierrors.NewBadRequest(fmt.Sprintf("the object is nested more than %d levels deep", maxDepth))
}

// ReadBody returns a request's body, if it is within the limits.
func ReadBody(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	switch {
	case err != nil:
		return nil, apierrors.NewBadRequest("reading the request body: " + err.Error())
	case len(body) > maxBody:
		return nil, tooLarge()
	case json.Valid(body):
		return body, CheckDepth(body)
	}
	var document yaml.Node
	if yaml.Unmarshal(body, &document) != nil {
		return body, nil // the body is protobuf, or invalid YAML that the decoder will refuse
	}
	budget := maxBody
	return body, checkYAML(&document, 0, &budget)
}

// CheckDepth refuses valid JSON that is nested too deeply.
func CheckDepth(body []byte) error {
	depth, quoted := 0, false
	for i := 0; i < len(body); i++ {
		switch c := body[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			if depth++; depth > maxDepth {
				return tooDeep()
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	return nil
}

// checkYAML follows aliases as a decoder would, and fails if the expanded document exceeds the size budget or
// maxDepth.
func checkYAML(node *yaml.Node, depth int, budget *int) error {
	if *budget -= len(node.Value) + 1; *budget < 0 {
		return tooLarge()
	}
	if depth > maxDepth {
		return tooDeep()
	}
	if node.Alias != nil {
		return checkYAML(node.Alias, depth+1, budget)
	}
	for _, child := range node.Content {
		if err := checkYAML(child, depth+1, budget); err != nil {
			return err
		}
	}
	return nil
}

// DecoderFor returns the strict decoder for a request's content type.
func DecoderFor(r *http.Request, protobuf bool) (runtime.Decoder, error) {
	info, err := negotiation.NegotiateInputSerializer(r, false, offered(protobuf))
	if err != nil {
		return nil, asStatus(err)
	}
	return info.StrictSerializer, nil
}

func asStatus(err error) error {
	if status := apierrors.APIStatus(nil); errors.As(err, &status) {
		return &apierrors.StatusError{ErrStatus: status.Status()}
	}
	return err
}
