package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/pkg/util"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

// applyEdits changes a kustomization as kustomize edit does. The function exists looks up a path relative to the
// kustomization.
func applyEdits(k *types.Kustomization, edits Edits, exists func(name string) bool) error {
	k.NamePrefix = cmp.Or(edits.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(edits.NameSuffix, k.NameSuffix)
	k.Namespace = cmp.Or(edits.Namespace, k.Namespace)
	for _, component := range edits.Components {
		if !slices.Contains(k.Components, component) && (!edits.IgnoreMissingComponents || exists(component)) {
			k.Components = append(k.Components, component)
		}
	}
	k.Patches = append(k.Patches, edits.Patches...)
	return cmp.Or(
		setImages(k, edits.Images),
		setReplicas(k, edits.Replicas),
		addLabels(k, edits),
		addPairs(&k.CommonAnnotations, edits.Annotations, "annotation", edits.ForceAnnotations),
	)
}

// setImages accepts "name:tag", "name@digest" and "name=other:tag". A part that is written as * keeps its old value.
func setImages(k *types.Kustomization, settings []string) error {
	if len(settings) == 0 {
		return nil
	}
	before := map[string]types.Image{}
	for _, image := range slices.Backward(k.Images) {
		before[image.Name] = image
	}
	after := maps.Clone(before)
	keep := func(part, old string) string {
		if part == "*" {
			return old
		}
		return part
	}
	for _, setting := range settings {
		name, replacement, renamed := strings.Cut(setting, "=")
		var image types.Image
		if renamed {
			image.NewName, image.NewTag, image.Digest = util.SplitImageName(replacement)
		} else if name, image.NewTag, image.Digest = util.SplitImageName(setting); name == setting {
			return fmt.Errorf("invalid format of image %q, use one of <image>=<newimage>:<newtag>, <image>=<newimage>@<digest>, <image>=<newimage>, <image>:<newtag>, <image>@<digest>", setting)
		}
		old := before[name]
		after[name] = types.Image{Name: name, NewName: keep(image.NewName, old.NewName), NewTag: keep(image.NewTag, old.NewTag), Digest: keep(image.Digest, old.Digest)}
	}
	k.Images = slices.SortedFunc(maps.Values(after), func(a, b types.Image) int { return strings.Compare(a.Name, b.Name) })
	return nil
}

func setReplicas(k *types.Kustomization, replicas []Replica) error {
	for _, replica := range replicas {
		count, err := strconv.ParseInt(replica.Count, 10, 32)
		if err != nil {
			return &render.Error{
				Failure: render.InvalidReplicaCount, Subject: replica.Count,
				Message: fmt.Sprintf("the replica count of %s is %q, which is not an integer", replica.Name, replica.Count),
			}
		}
		k.Replicas = slices.DeleteFunc(k.Replicas, func(r types.Replica) bool { return r.Name == replica.Name })
		k.Replicas = append(k.Replicas, types.Replica{Name: replica.Name, Count: count})
	}
	return nil
}

func addLabels(k *types.Kustomization, edits Edits) error {
	switch {
	case len(edits.Labels) == 0:
		return nil
	case edits.LabelIncludeTemplates && !edits.LabelWithoutSelector:
		return errors.New("--without-selector flag must be specified for --include-templates to work")
	case !edits.LabelWithoutSelector:
		return addPairs(&k.CommonLabels, edits.Labels, "label", edits.ForceLabels) //nolint:staticcheck // kustomize edit writes the old field
	}
	i := slices.IndexFunc(k.Labels, func(l types.Label) bool {
		return !l.IncludeSelectors && l.IncludeTemplates == edits.LabelIncludeTemplates
	})
	if i < 0 {
		i, k.Labels = len(k.Labels), append(k.Labels, types.Label{IncludeTemplates: edits.LabelIncludeTemplates})
	}
	return addPairs(&k.Labels[i].Pairs, edits.Labels, "label", edits.ForceLabels)
}

func addPairs(to *map[string]string, pairs map[string]string, noun string, force bool) error {
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		if _, exists := (*to)[key]; exists && !force {
			return fmt.Errorf("%s %s already in kustomization file. Use --force to override.", noun, key) //nolint:staticcheck // Kustomize's wording
		}
		if *to == nil {
			*to = map[string]string{}
		}
		(*to)[key] = pairs[key]
	}
	return nil
}
