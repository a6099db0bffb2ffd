package kustomize

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// This file is a shortcut for a folder of plain manifests under Flux. The library compares each object that it adds with
// all the earlier ones, so 3,000 objects take a hundred times as long as 300. If a kustomization only lists files and sets
// a namespace, its objects do not affect each other, and it is built a batch at a time.

const batchSize = 40

// plainKustomization has the only fields that a kustomization may have if it is to be built in batches.
type plainKustomization struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Namespace  string   `json:"namespace,omitempty"`
	Resources  []string `json:"resources"`
}

var (
	// A list is read differently if it is alone in its file, and Kustomize's own annotations can hide or rename an object.
	needsWholeBuild = regexp.MustCompile(`(?m)List["']?\s*([,}#]|$)|config\.k(ubernete|8)s\.io/`)
	// These kinds refer to other objects. Kustomize changes the namespace in a reference only if its target is in the same build.
	followsNamespace = []string{"RoleBinding", "ClusterRoleBinding", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"}
)

// outputInBatches returns the YAML of the kustomization that writeOverlay has written. It returns false, and leaves the
// build as it was, if the build is small, is not plain, or fails.
func (b *build) outputInBatches() (output []byte, ok bool) {
	whole := *b.fs
	defer func() {
		if !ok {
			*b.fs = whole
		}
	}()
	var k plainKustomization
	decoder := json.NewDecoder(bytes.NewReader(b.fs.added[b.overlayFile]))
	if decoder.DisallowUnknownFields(); decoder.Decode(&k) != nil {
		return nil, false
	}
	// The files are read even without shortcuts, so that a failed build reports the same reads.
	documents, ok := b.documentsOf(k)
	if !ok || len(documents) <= 2*batchSize || !shortcuts.Enabled() || slices.ContainsFunc(documents, needsWholeBuild.Match) {
		return nil, false
	}
	b.fs.added = maps.Clone(whole.added)
	var parts [][]byte
	seen := map[resid.ResId]bool{}
	for batch := range slices.Chunk(documents, batchSize) {
		text, ok := b.buildBatch(k, batch, seen)
		if !ok {
			return nil, false
		}
		if len(text) > 0 {
			parts = append(parts, text)
		}
	}
	return bytes.Join(parts, []byte("---\n")), true
}

// documentsOf returns the YAML documents of a kustomization's resources, unless one of those is not a file of the tree.
func (b *build) documentsOf(k plainKustomization) (documents [][]byte, ok bool) {
	for _, resource := range k.Resources {
		name := path.Join(path.Dir(b.overlayFile), resource)
		if path.IsAbs(resource) || isKustomization(name) || b.fs.treePath(name) == "" {
			return nil, false
		}
		text, err := b.fs.readOriginal(name)
		if err != nil {
			return nil, false
		}
		for document := range bytes.SplitAfterSeq(text, []byte("\n---\n")) {
			if before, found := bytes.CutSuffix(document, []byte("\n---\n")); found {
				document = document[:len(before)+1]
			}
			documents = append(documents, document)
		}
	}
	return documents, true
}

// buildBatch builds some documents in place of a kustomization's resources. Seen has the objects of the earlier batches.
func (b *build) buildBatch(k plainKustomization, documents [][]byte, seen map[resid.ResId]bool) (output []byte, ok bool) {
	k.Resources = nil
	for i, document := range documents {
		k.Resources = append(k.Resources, fmt.Sprintf(".batch-%d.yaml", i))
		b.fs.added[path.Join(path.Dir(b.overlayFile), k.Resources[i])] = document
	}
	b.fs.added[b.overlayFile], _ = json.Marshal(k) // plain data cannot fail to encode
	resources, err := b.run(b.topDir, krusty.ReorderOptionNone)
	if err != nil {
		return nil, false
	}
	for _, resource := range resources.Resources() {
		id := resource.CurId()
		if id.Namespace = id.EffectiveNamespace(); seen[id] || k.Namespace != "" && slices.Contains(followsNamespace, id.Kind) {
			return nil, false
		}
		seen[id] = true
	}
	output, err = resources.AsYaml()
	return output, err == nil
}
