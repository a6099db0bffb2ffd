package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/pkg/util"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

// applyEdits changes the kustomization in a directory as kustomize edit does. text is the content of its file.
func (b *build) applyEdits(k *types.Kustomization, dir string, text []byte) error {
	edits := b.Edits
	k.NamePrefix = cmp.Or(edits.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(edits.NameSuffix, k.NameSuffix)
	k.Namespace = cmp.Or(edits.Namespace, k.Namespace)
	k.Patches = append(k.Patches, edits.Patches...)
	return cmp.Or(
		editError(setImages(k, edits.Images), "set image", edits.Images),
		setReplicas(k, edits.Replicas),
		editError(addLabels(k, edits), "add label", pairArguments(edits.Labels)),
		editError(addPairs(&k.CommonAnnotations, edits.Annotations, "annotation", edits.ForceAnnotations), "add annotation", pairArguments(edits.Annotations)),
		checkPatchable(text, edits),
		editError(b.addComponents(k, dir), "add component", edits.Components),
	)
}

// editError attributes an error to a command of kustomize edit. It returns nil for nil.
func editError(cause error, command string, arguments []string) error {
	if cause == nil {
		return nil
	}
	err := render.NewError(render.EditFailed, cause)
	err.Subject = command + " " + strings.Join(arguments, " ")
	return err
}

// checkPatchable returns an error if patches are to be added to a file that is empty, or whose key patches has no
// value. Any edit that comes before the patches writes the file anew, which repairs both.
func checkPatchable(text []byte, edits Edits) error {
	rewritten := edits.NamePrefix+edits.NameSuffix+edits.Namespace != "" ||
		len(edits.Images)+len(edits.Replicas)+len(edits.Labels)+len(edits.Annotations) > 0
	if len(edits.Patches) == 0 || rewritten {
		return nil
	}
	var fields map[string]any
	if err := yaml.Unmarshal(text, &fields); err != nil || fields == nil {
		return &render.Error{Failure: render.PatchesNotAdded, Message: "expected kustomization.yaml to be type map[string]any, but got map[string]interface {}"}
	}
	if patches, ok := fields["patches"]; ok && patches == nil {
		return &render.Error{Failure: render.PatchesNotAdded, Message: "expected 'patches' field in kustomization.yaml to be []any, but got <nil>"}
	}
	return nil
}

// addComponents adds each component that is not listed yet. A component is a glob or a remote address.
func (b *build) addComponents(k *types.Kustomization, dir string) error {
	for _, pattern := range b.Edits.Components {
		if b.Edits.IgnoreMissingComponents && !b.fs.Exists(path.Join(dir, pattern)) {
			continue // this also drops every glob and remote address
		}
		matches := []string{pattern}
		if !remoteEntry.MatchString(pattern) {
			if matches = b.fs.glob(dir, pattern); len(matches) == 0 {
				_, err := b.fs.stat(path.Join(dir, pattern))
				return fmt.Errorf("%s has no match: must build at directory: not a valid directory: %w", pattern, err)
			}
		}
		for _, component := range matches {
			if !slices.Contains(k.Components, component) {
				k.Components = append(k.Components, component)
			}
		}
	}
	return nil
}

var errInvalidImage = errors.New(`invalid format of image, use one of the following options:
- <image>=<newimage>:<newtag>
- <image>=<newimage>@<digest>
- <image>=<newimage>:<newtag>@<digest>
- <image>=<newimage>
- <image>:<newtag>
- <image>:<newtag>@<digest>
- <image>@<digest>`)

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
			return errInvalidImage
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

// pairArguments returns labels or annotations as they are written on the command line.
func pairArguments(pairs map[string]string) []string {
	var arguments []string
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		arguments = append(arguments, key+":"+pairs[key])
	}
	return arguments
}

// addPairs splits each argument at its first colon, and removes one pair of double quotes from around the value.
func addPairs(to *map[string]string, pairs map[string]string, noun string, force bool) error {
	for _, argument := range pairArguments(pairs) {
		key, value, _ := strings.Cut(argument, ":")
		if key == "" {
			return fmt.Errorf("invalid %s: '%s' (need k:v pair where v may be quoted)", noun, argument)
		}
		if len(value) > 1 && strings.HasPrefix(value, `"`) && strings.HasSuffix(value, `"`) {
			value = value[1 : len(value)-1]
		}
		if _, exists := (*to)[key]; exists && !force {
			return fmt.Errorf("%s %s already in kustomization file. Use --force to override.", noun, key) //nolint:staticcheck // Kustomize's wording
		}
		if *to == nil {
			*to = map[string]string{}
		}
		(*to)[key] = value
	}
	return nil
}
