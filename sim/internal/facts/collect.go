package facts

import (
	"cmp"
	"context"
	"encoding/base64"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/gitopsim/gitopsim/sim/internal/secrets"
)

// collector gathers the facts of one cluster.
type collector struct {
	*client
	facts *Facts
	// namespaces has those in which a kind is listed if it may not be listed in all at once.
	namespaces []string
	// secrets has the values of the cluster's Secrets, so that they are recognized anywhere else.
	secrets secrets.Collector
	argoCD  argoCDCollector
}

// Collect reads the facts of a real cluster. It sends only GET requests. A user who may not list namespaces is
// asked about the given one.
func Collect(ctx context.Context, config *rest.Config, namespace string) (*Facts, error) {
	f := &Facts{APIVersion: fileAPIVersion, Kind: fileKind, Names: map[string]map[string]Names{}, Objects: map[string][]Manifest{}}
	api, err := discover(config, f)
	if err != nil {
		return nil, err
	}
	c := &collector{client: api, facts: f, namespaces: []string{namespace}}
	for _, step := range []func(context.Context) error{c.collectObjects, c.collectParameters, c.collectNames, c.collectArgoCD} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	c.scrub()
	slices.SortFunc(f.NotKnown, func(a, b Gap) int { return cmp.Or(cmp.Compare(a.API, b.API), cmp.Compare(a.Kind, b.Kind)) })
	return f, f.index()
}

// each calls visit for the objects of a kind that are worth recording, and notes a gap if they cannot all be listed.
// It reports whether the kind is served and could be listed anywhere.
func (c *collector) each(ctx context.Context, kind schema.GroupKind, visit func(*unstructured.Unstructured)) (listed bool, err error) {
	resource, served := c.resources[kind]
	if !served {
		return false, nil
	}
	worthRecording := func(object *unstructured.Unstructured) {
		if !isNoise(object) {
			visit(object)
		}
	}
	reason, err := c.list(ctx, resource, "", worthRecording)
	if reason == "" || err != nil {
		return err == nil, err
	}
	gap := Gap{Kind: kind.String(), Reason: reason}
	for i := 0; resource.namespaced && reason == reasonForbidden && i < len(c.namespaces); i++ {
		if failed, err := c.list(ctx, resource, c.namespaces[i], worthRecording); err != nil {
			return false, err
		} else if failed == "" {
			gap.ExceptIn = append(gap.ExceptIn, c.namespaces[i])
		}
	}
	c.facts.NotKnown = append(c.facts.NotKnown, gap)
	return len(gap.ExceptIn) > 0, nil
}

func (c *collector) collectObjects(ctx context.Context) error {
	served := slices.SortedFunc(maps.Keys(c.resources), func(a, b schema.GroupKind) int { return cmp.Compare(a.String(), b.String()) })
	for _, row := range recordedKinds {
		for _, kind := range served {
			if !row.covers(kind) {
				continue
			}
			if err := c.collectKind(ctx, kind, row); err != nil {
				return err
			}
		}
		if namespaces := c.facts.Objects[namespaceKind.String()]; row.covers(namespaceKind) && len(namespaces) > 0 {
			c.namespaces = nil
			for _, namespace := range namespaces {
				c.namespaces = append(c.namespaces, namespace.shared().GetName())
			}
		}
	}
	return nil
}

func (c *collector) collectKind(ctx context.Context, kind schema.GroupKind, row recordedKind) error {
	found := map[string]Manifest{} // a list that starts again repeats objects
	listed, err := c.each(ctx, kind, func(object *unstructured.Unstructured) {
		c.secrets.AddName(object.GetName())
		found[object.GetNamespace()+" "+object.GetName()] = row.reduce(object)
	})
	if listed {
		c.facts.Objects[kind.String()] = sortedValues(found)
	}
	return err
}

func sortedValues[T any](byKey map[string]T) []T {
	values := []T{}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		values = append(values, byKey[key])
	}
	return values
}

// collectParameters records the custom resources that admission policies take their parameters from.
func (c *collector) collectParameters(ctx context.Context) error {
	for _, kind := range c.facts.parameterKinds() {
		if _, recorded := c.facts.Objects[kind.String()]; recorded || !isCustom(kind) {
			continue
		}
		if err := c.collectKind(ctx, kind, recordedKind{fields: "metadata.labels spec"}); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) collectNames(ctx context.Context) error {
	for _, kind := range namedKinds {
		found := map[string]Names{}
		listed, err := c.each(ctx, kind, func(object *unstructured.Unstructured) {
			namespace, entries := cmp.Or(object.GetNamespace(), noNamespace), entriesOf(object)
			if found[namespace] == nil {
				found[namespace] = Names{}
			}
			found[namespace][object.GetName()] = slices.Sorted(maps.Keys(entries))
			c.secrets.AddName(object.GetName())
			if kind == secretKind {
				c.noteValues(object, entries)
			}
			c.argoCD.visit(object, entries)
		})
		if err != nil {
			return err
		}
		if listed {
			c.facts.Names[kind.String()] = found
		}
	}
	return nil
}

// entriesOf returns the data of a Secret or a ConfigMap.
func entriesOf(object *unstructured.Unstructured) map[string]string {
	entries := map[string]string{}
	for _, field := range []string{"data", "binaryData"} {
		data, _, _ := unstructured.NestedStringMap(object.Object, field)
		for key, value := range data {
			if entries[key] = value; object.GetKind() == secretKind.Kind {
				decoded, _ := base64.StdEncoding.DecodeString(value) // the API server encoded it
				entries[key] = string(decoded)
			}
		}
	}
	return entries
}

func (c *collector) noteValues(secret *unstructured.Unstructured, entries map[string]string) {
	for key, value := range entries {
		if (len(value) >= minOpaqueValue || isCredential(key, value)) && !isAddressKey(key) {
			c.secrets.AddEntry(secrets.Entry{Key: key, Value: []byte(value), Setting: isArgoCDSetting(secret, key)})
		} else if login := secrets.PasswordInURL.FindStringSubmatch(value); login != nil {
			c.secrets.AddEntry(secrets.Entry{Key: key, Value: []byte(login[2])})
		}
	}
}

// isAddressKey reports whether a Secret's key says where something is. Projects and policies name such places too.
func isAddressKey(key string) bool {
	return slices.Contains([]string{"url", "server", "host", "registry", "namespace"}, key)
}

func (c *collector) scrub() {
	s := scrubber{c.secrets.Masker()}
	for kind, manifests := range c.facts.Objects {
		i := slices.IndexFunc(recordedKinds, func(row recordedKind) bool { return row.covers(schema.ParseGroupKind(kind)) })
		for _, manifest := range manifests {
			manifest.shared().SetLabels(s.labels(manifest.shared().GetLabels()))
			for _, field := range []string{"spec", "webhooks"} {
				if content, has := manifest[field]; has && (i < 0 || recordedKinds[i].policy) {
					manifest[field] = s.value(field, content)
				}
			}
		}
	}
	c.facts.ArgoCD = c.argoCD.installations(s)
}
