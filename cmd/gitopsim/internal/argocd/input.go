package argocd

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// readManifests reads the documents of a YAML or JSON file, or of standard input if file is "-". All
// documents must be of the given kind.
func readManifests[T any](s *session, file, kind string) (all []*T, err error) {
	var data []byte
	if file == "-" {
		data, err = io.ReadAll(s.in)
	} else {
		data, err = os.ReadFile(file)
	}
	for documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(data))); err == nil; {
		var document []byte
		var header *metav1.TypeMeta
		if document, err = documents.Read(); err == nil {
			err = yaml.Unmarshal(document, &header)
		}
		switch {
		case err != nil, header == nil:
		case cmp.Or(header.Kind, kind) != kind:
			err = fmt.Errorf("found kind %s, but expected %s", header.Kind, kind)
		default:
			all = append(all, new(T))
			err = yaml.UnmarshalStrict(document, all[len(all)-1])
		}
	}
	switch {
	case !errors.Is(err, io.EOF):
		return nil, errorf("reading %s: %v", file, err)
	case len(all) == 0:
		return nil, errorf("%s contains no %s", file, kind)
	}
	return all, nil
}
