package facts

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/yamltext"
)

const (
	fileAPIVersion = "gitopsim.dev/v1alpha1"
	fileKind       = "ClusterFacts"
	header         = "# Written by gitopsim facts. It holds no value of a Secret or a ConfigMap, and no credential.\n"
	rewriteAdvice  = "write it with gitopsim facts"
)

var (
	kindKey = regexp.MustCompile(`\bkind["']?\s*:\s*["']?` + fileKind + `\b`)
	goType  = regexp.MustCompile(`field (\S+) not found in type \S+`)
)

// Recognize reports whether a text looks like a facts file. The objects in one are not there to be deployed.
func Recognize(text []byte) bool {
	return bytes.Contains(text, []byte(fileKind)) && kindKey.Match(text)
}

// Words is a list that is written on one line.
type Words []string

// MarshalYAML writes the list in flow style.
func (w Words) MarshalYAML() (any, error) {
	node := &yaml.Node{}
	err := node.Encode([]string(w))
	node.Style = yaml.FlowStyle
	return node, err
}

// UnmarshalYAML gives the values the types that JSON would.
func (m *Manifest) UnmarshalYAML(node *yaml.Node) error {
	var content map[string]any
	if err := node.Decode(&content); err != nil {
		return err
	}
	text, err := json.Marshal(content)
	if err != nil {
		return fmt.Errorf("line %d: the object has a key that is not a string, or a number that is not finite", node.Line)
	}
	content = nil
	err = utiljson.Unmarshal(text, &content)
	*m = content
	return err
}

// Encode returns the file's text. The same facts always give the same text.
func (f *Facts) Encode() ([]byte, error) {
	text := bytes.NewBufferString(header)
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err := errors.Join(encoder.Encode(f), encoder.Close())
	return text.Bytes(), err
}

// ReadFile reads and checks a facts file.
func ReadFile(name string) (*Facts, error) {
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("reading the facts: %w", err)
	}
	return Parse(name, text)
}

// Parse reads and checks the text of a facts file. The name is for errors.
func Parse(name string, text []byte) (*Facts, error) {
	f, err := decode(text)
	if err == nil {
		err = f.check()
	}
	if err == nil {
		err = f.index()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return f, nil
}

func decode(text []byte) (f *Facts, err error) {
	if err := yamltext.Check(text); err != nil {
		return nil, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	for {
		var document *Facts
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && f == nil:
			return nil, errors.New("it is empty; " + rewriteAdvice)
		case errors.Is(err, io.EOF):
			return f, nil
		case err != nil && document != nil && document.Kind != fileKind:
			return document, nil // check says what is wrong with that
		case err != nil:
			return nil, errors.New(goType.ReplaceAllString(strings.TrimPrefix(err.Error(), "yaml: "), `unknown key "$1"`) + yamltext.Hint(text))
		case document != nil && f != nil:
			return nil, errors.New("it has several YAML documents; keep each cluster's facts in a file of their own")
		case document != nil:
			f = document
		}
	}
}

func (f *Facts) check() error {
	if f.Kind != fileKind {
		return fmt.Errorf("it is not a facts file, which has kind: %s; %s", fileKind, rewriteAdvice)
	}
	if f.APIVersion != fileAPIVersion {
		return fmt.Errorf("its apiVersion is %q, and this gitopsim reads %s", f.APIVersion, fileAPIVersion)
	}
	if _, err := version.ParseGeneric(f.KubernetesVersion); err != nil {
		return fmt.Errorf("kubernetesVersion: %q is not a version such as v1.33.2", f.KubernetesVersion)
	}
	if len(f.APIs) == 0 {
		return errors.New("it has no apis; " + rewriteAdvice)
	}
	for _, apiVersion := range slices.Sorted(maps.Keys(f.APIs)) {
		if _, err := schema.ParseGroupVersion(apiVersion); err != nil {
			return fmt.Errorf("apis: %q is not an API version such as apps/v1", apiVersion)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(f.Names)) {
		if !slices.Contains(namedKinds, schema.ParseGroupKind(kind)) {
			return fmt.Errorf("names: %q is not one of Secret, ConfigMap, ServiceAccount, PersistentVolumeClaim and PersistentVolume", kind)
		}
	}
	for i, gap := range f.NotKnown {
		if (gap.Kind == "") == (gap.API == "") {
			return fmt.Errorf("notKnown: entry %d needs either a kind or an api", i+1)
		}
		if kind := schema.ParseGroupKind(gap.Kind); gap.Kind != "" && !slices.Contains(namedKinds, kind) && !mayHaveObjects(kind) {
			return fmt.Errorf("notKnown: %q is not a kind that facts record", gap.Kind)
		}
	}
	return f.checkArgoCD()
}

// index checks the objects, and prepares their look-up.
func (f *Facts) index() error {
	f.byRef, f.crds = map[apiserver.Ref]Manifest{}, map[schema.GroupKind]Manifest{}
	for _, kind := range slices.Sorted(maps.Keys(f.Objects)) {
		if !mayHaveObjects(schema.ParseGroupKind(kind)) {
			return fmt.Errorf("objects: %q is not a kind whose objects facts record; write it like StorageClass.storage.k8s.io", kind)
		}
		for i, manifest := range f.Objects[kind] {
			ref := apiserver.RefTo(manifest.shared())
			if ref.Name == "" || ref.GroupKind().String() != kind {
				return fmt.Errorf("objects: entry %d under %s needs a name, and the apiVersion and kind of its list", i+1, kind)
			}
			if f.byRef[ref] = manifest; ref.GroupKind() == crdKind {
				group, _, _ := unstructured.NestedString(manifest, "spec", "group")
				name, _, _ := unstructured.NestedString(manifest, "spec", "names", "kind")
				f.crds[schema.GroupKind{Group: group, Kind: name}] = manifest
			}
		}
	}
	return nil
}
