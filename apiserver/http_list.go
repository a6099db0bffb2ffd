package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver/internal/wire"
	"github.com/gitopsim/gitopsim/store"
)

// selection describes the objects that a list, watch or deletecollection request selects.
type selection struct {
	internalversion.ListOptions
	table     string
	namespace string
	matches   func(Object) bool
}

func (c *httpCall) readSelection(req *request) (selection, error) {
	s := selection{table: c.table(req.resource.StorageKind.GroupKind()), namespace: req.namespace}
	if err := c.decodeQuery(&s.ListOptions); err != nil {
		return s, err
	}
	s.Watch = req.verb == "watch"
	if err := invalidOptions("ListOptions", validation.ValidateListOptions(&s.ListOptions, true)); err != nil {
		return s, err
	}
	if req.name != "" { // the deprecated URL form for watching a single object
		s.FieldSelector = fields.OneTermEqualSelector("metadata.name", req.name)
	}
	var err error
	s.matches, err = req.resource.Matcher(s.LabelSelector, s.FieldSelector)
	return s, err
}

func (s selection) filter(objects []Object) []Object {
	return slices.DeleteFunc(objects, func(object Object) bool { return !s.matches(object) })
}

func (s selection) covers(key store.Key) bool {
	return key.Table == s.table && (s.namespace == "" || key.Namespace == s.namespace)
}

func (s selection) unfiltered() bool {
	return (s.LabelSelector == nil || s.LabelSelector.Empty()) && (s.FieldSelector == nil || s.FieldSelector.Empty())
}

func formatRevision(revision int64) string { return strconv.FormatInt(revision, 10) }

// reachedRevision parses a resourceVersion, and fails if the cluster has not reached it yet. An empty version
// gives 0.
func (c *httpCall) reachedRevision(version string) (int64, error) {
	revision, err := parseRevision(version)
	if err == nil && revision > c.view.Revision() {
		err = storage.NewTooLargeResourceVersionError(uint64(revision), uint64(c.view.Revision()), 1)
	}
	return revision, err
}

func parseRevision(version string) (int64, error) {
	revision, err := strconv.ParseUint(cmp.Or(version, "0"), 10, 63)
	if err != nil {
		return 0, apierrors.NewBadRequest(fmt.Sprintf("invalid resource version: resourceVersion: Invalid value: %q: %v", version, err))
	}
	return int64(revision), nil
}

func (c *httpCall) serveList(req *request, transformer wire.Transformer) error {
	s, err := c.readSelection(req)
	if err != nil {
		return err
	}
	revision, from, err := c.listStart(s)
	if err != nil {
		return err
	}
	objects, err := c.objectsAt(s, revision)
	if errors.Is(err, store.ErrCompacted) && s.Continue != "" {
		return apierrors.NewResourceExpired("The provided continue parameter is too old to display a consistent list result. You can start a new list without the continue parameter.")
	} else if err != nil {
		return apierrors.NewResourceExpired("The resourceVersion for the provided list is too old.")
	}
	start, _ := slices.BinarySearchFunc(objects, from, func(object Object, key store.Key) int { return compareKeys(keyInTable(object), key) })
	objects = s.filter(objects[start:])
	listMeta := metav1.ListMeta{ResourceVersion: formatRevision(revision)}
	// As with Kubernetes' watch cache, resourceVersion=0 ignores the limit.
	if s.Limit > 0 && int64(len(objects)) > s.Limit && s.ResourceVersion != "0" {
		next := keyInTable(objects[s.Limit])
		if listMeta.Continue, err = storage.EncodeContinue(path.Join("/", next.Name, next.Namespace), "/", revision); err != nil {
			return err
		}
		if s.unfiltered() {
			listMeta.RemainingItemCount = ptr.To(int64(len(objects)) - s.Limit)
		}
		objects = objects[:s.Limit]
	}
	return transformer.WriteList(c.w, objects, listMeta, c.now())
}

// listStart returns the revision that a list must show, and the key at which the page starts.
func (c *httpCall) listStart(s selection) (int64, store.Key, error) {
	asked, err := c.reachedRevision(s.ResourceVersion)
	switch {
	case err != nil:
		return 0, store.Key{}, err
	case s.Continue != "" && asked != 0:
		return 0, store.Key{}, apierrors.NewBadRequest("specifying resource version is not allowed when using continue")
	case s.Continue != "":
		key, revision, err := storage.DecodeContinue(s.Continue, "/")
		if err != nil {
			return 0, store.Key{}, apierrors.NewBadRequest(fmt.Sprintf("invalid continue token: %v", err))
		}
		name, namespace, _ := strings.Cut(key[1:], "/")
		return min(revision, c.view.Revision()), store.Key{Namespace: namespace, Name: name}, nil
	case asked != 0 && (s.ResourceVersionMatch == metav1.ResourceVersionMatchExact || (s.ResourceVersionMatch == "" && s.Limit > 0)):
		return asked, store.Key{}, nil
	}
	return c.view.Revision(), store.Key{}, nil
}

// objectsAt returns the objects of a table and namespace as they were at a revision. It undoes the changes
// that were made after that revision.
func (c *httpCall) objectsAt(s selection, revision int64) ([]Object, error) {
	objects := collect(c.view.Scan(s.table, s.namespace))
	if revision == c.view.Revision() {
		return objects, nil
	}
	changes, _, err := c.server.config.Store.Changes(revision)
	if err != nil {
		return nil, err
	}
	var restored []Object
	changed := map[store.Key]bool{}
	for _, change := range changes {
		if key := (store.Key{Namespace: change.Key.Namespace, Name: change.Key.Name}); s.covers(change.Key) && !changed[key] {
			changed[key] = true
			if old, existed := change.Old.(Object); existed {
				restored = append(restored, old)
			}
		}
	}
	objects = append(slices.DeleteFunc(objects, func(object Object) bool { return changed[keyInTable(object)] }), restored...)
	slices.SortFunc(objects, func(a, b Object) int { return compareKeys(keyInTable(a), keyInTable(b)) })
	return objects, nil
}

// keyInTable returns an object's store key without the table.
func keyInTable(object Object) store.Key {
	return store.Key{Namespace: object.GetNamespace(), Name: object.GetName()}
}

func compareKeys(a, b store.Key) int {
	return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
}
