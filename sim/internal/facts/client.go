package facts

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

const (
	// pageSize is small, because one CRD or Secret can take a megabyte.
	pageSize = 100
	// maxListAttempts is how often a list is begun if the server forgets it before its last page.
	maxListAttempts = 3
	requestTimeout  = time.Minute

	reasonForbidden   = "forbidden"
	reasonUnavailable = "unavailable"
)

// client lists the objects of a real cluster.
type client struct {
	dynamic dynamic.Interface
	// resources has each kind that can be listed, in its newest version.
	resources map[schema.GroupKind]resource
}

type resource struct {
	schema.GroupVersionResource
	namespaced bool
}

// discover connects to a cluster, and fills in the version and the APIs of its facts.
func discover(config *rest.Config, f *Facts) (*client, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst, config.Timeout, config.WarningHandler = 100, 200, requestTimeout, rest.NoWarnings{}
	directory, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	release, err := directory.ServerVersion()
	if err != nil {
		return nil, fmt.Errorf("asking the cluster for its version: %w", err)
	}
	_, lists, err := directory.ServerGroupsAndResources()
	if partial, ok := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); ok {
		for at := range partial.Groups {
			f.NotKnown = append(f.NotKnown, Gap{API: at.String(), Reason: reasonUnavailable})
		}
	} else if err != nil {
		return nil, fmt.Errorf("asking the cluster for its APIs: %w", err)
	}
	c := &client{resources: map[schema.GroupKind]resource{}}
	f.KubernetesVersion, f.APIs = release.GitVersion, map[string]Kinds{}
	for _, list := range lists {
		if kinds := c.addResources(list); len(kinds.all()) > 0 {
			f.APIs[list.GroupVersion] = kinds
		}
	}
	if len(f.APIs) == 0 {
		return nil, errors.New("the cluster lists no APIs for this user")
	}
	c.dynamic, err = dynamic.NewForConfig(config)
	return c, err
}

func (c *client) addResources(list *metav1.APIResourceList) (kinds Kinds) {
	at, err := schema.ParseGroupVersion(list.GroupVersion)
	if err != nil {
		return kinds
	}
	for _, r := range list.APIResources {
		switch {
		case strings.Contains(r.Name, "/"): // a subresource
			continue
		case r.Namespaced:
			kinds.Namespaced = append(kinds.Namespaced, r.Kind)
		default:
			kinds.ClusterScoped = append(kinds.ClusterScoped, r.Kind)
		}
		kind := at.WithKind(r.Kind).GroupKind()
		if other, seen := c.resources[kind]; slices.Contains(r.Verbs, "list") && (!seen || version.CompareKubeAwareVersionStrings(at.Version, other.Version) > 0) {
			c.resources[kind] = resource{at.WithResource(r.Name), r.Namespaced}
		}
	}
	slices.Sort(kinds.Namespaced)
	slices.Sort(kinds.ClusterScoped)
	return Kinds{slices.Compact(kinds.Namespaced), slices.Compact(kinds.ClusterScoped)}
}

// list calls visit for each object of a resource, a page at a time, and perhaps more than once. If the server refuses
// the list, the result is the reason. An error means that there is no point in asking for anything else.
func (c *client) list(ctx context.Context, r resource, namespace string, visit func(*unstructured.Unstructured)) (reason string, err error) {
	options := metav1.ListOptions{Limit: pageSize}
	for attempt := 1; ; {
		page, err := c.dynamic.Resource(r.GroupVersionResource).Namespace(namespace).List(ctx, options)
		status, answered := errors.AsType[*apierrors.StatusError](err)
		switch {
		case err == nil:
		case !answered || status.ErrStatus.Code == http.StatusUnauthorized:
			return "", fmt.Errorf("listing %s: %w", r.GroupResource(), err)
		case status.ErrStatus.Code == http.StatusGone && attempt < maxListAttempts:
			options.Continue, attempt = "", attempt+1
			continue
		case apierrors.IsForbidden(err):
			return reasonForbidden, nil
		default:
			return reasonUnavailable, nil
		}
		for i := range page.Items {
			visit(&page.Items[i])
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return "", nil
		}
	}
}
