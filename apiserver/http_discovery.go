package apiserver

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	goruntime "runtime"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/kube-openapi/pkg/handler3"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/apiserver/internal/discovery"
	"github.com/gitopsim/gitopsim/apiserver/internal/openapi"
	"github.com/gitopsim/gitopsim/apiserver/internal/wire"
)

func (c *httpCall) serveHealth() error {
	c.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(c.w, "ok")
	return nil
}

func (c *httpCall) serveVersion() error {
	parts := strings.Split(strings.TrimPrefix(c.Version(), "v"), ".")
	return c.replyJSON(version.Info{
		Major: parts[0], Minor: parts[1], EmulationMajor: parts[0], EmulationMinor: parts[1], GitVersion: c.Version(),
		GoVersion: goruntime.Version(), Compiler: goruntime.Compiler, Platform: goruntime.GOOS + "/" + goruntime.GOARCH,
	})
}

func (c *httpCall) replyJSON(value any) error {
	c.w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	return json.NewEncoder(c.w).Encode(value)
}

// directory lists every served resource, for discovery.
func (c *httpCall) directory() *discovery.Directory {
	d := &discovery.Directory{}
	for _, resource := range c.apis.builtin.All {
		d.AddStored(resource)
	}
	for _, a := range virtualResources() {
		entry := metav1.APIResource{
			Name: a.resource.Resource, SingularName: strings.ToLower(a.kind.Kind), Namespaced: a.namespaced,
			Group: a.kind.Group, Version: a.kind.Version, Kind: a.kind.Kind, Verbs: []string{"create"},
		}
		if a.subresource != "" {
			entry.Name, entry.SingularName = entry.Name+"/"+a.subresource, ""
		}
		d.Add(a.resource.GroupVersion(), entry)
	}
	for _, entry := range containerResources() {
		d.Add(schema.GroupVersion{Version: "v1"}, entry)
	}
	for _, resource := range c.servedResources()[len(c.apis.builtin.All):] {
		d.AddStored(resource)
	}
	for _, entry := range metricsResources() {
		d.Add(metricsVersion, entry)
	}
	return d
}

func (c *httpCall) serveCoreVersions() error {
	return c.serveRoot(true, &metav1.APIVersions{
		TypeMeta: metav1.TypeMeta{Kind: "APIVersions"}, Versions: []string{"v1"},
		ServerAddressByClientCIDRs: []metav1.ServerAddressByClientCIDR{{ClientCIDR: "0.0.0.0/0", ServerAddress: c.r.Host}},
	})
}

func (c *httpCall) serveGroups() error { return c.serveRoot(false, c.directory().Groups()) }

// serveRoot sends the aggregated discovery document if the client accepts it, and otherwise the legacy
// document.
func (c *httpCall) serveRoot(core bool, legacy runtime.Object) error {
	kind := discovery.Aggregated
	format, err := wire.Negotiate(c.r, wire.Offer{Protobuf: true, As: []schema.GroupVersionKind{kind}})
	if err != nil {
		return err
	}
	c.w.Header().Set("Vary", "Accept")
	if format.As != kind {
		return format.Write(c.w, http.StatusOK, legacy)
	}
	c.w.Header().Set("Content-Type", fmt.Sprintf("%s;g=%s;v=%s;as=%s", format.MediaType(), kind.Group, kind.Version, kind.Kind))
	return format.Write(c.w, http.StatusOK, c.directory().Aggregate(core))
}

func (c *httpCall) serveGroup() error {
	group := c.directory().Group(chi.URLParam(c.r, "group"))
	if group == nil {
		return errNoRoute()
	}
	return c.reply(http.StatusOK, group, true)
}

func (c *httpCall) serveGroupVersion() error {
	list := c.directory().Resources(schema.GroupVersion{Group: chi.URLParam(c.r, "group"), Version: chi.URLParam(c.r, "version")})
	if list == nil {
		return errNoRoute()
	}
	return c.reply(http.StatusOK, list, true)
}

// resourcesByPath returns the served resources, keyed by the URL path of their group and version.
func (c *httpCall) resourcesByPath() map[string][]*catalog.Resource {
	paths := map[string][]*catalog.Resource{}
	for _, resource := range c.servedResources() {
		path := openapi.Path(resource.Kind.GroupVersion())
		paths[path] = append(paths[path], resource)
	}
	return paths
}

func (c *httpCall) serveOpenAPIIndex() error {
	index := handler3.OpenAPIV3Discovery{Paths: map[string]handler3.OpenAPIV3DiscoveryGroupVersion{}}
	for path, resources := range c.resourcesByPath() {
		index.Paths[path] = handler3.OpenAPIV3DiscoveryGroupVersion{
			ServerRelativeURL: "/openapi/v3/" + path + "?hash=" + openapi.Hash(c.Version(), resources),
		}
	}
	return c.replyJSON(index)
}

func (c *httpCall) serveOpenAPIV3() error {
	resources := c.resourcesByPath()[chi.URLParam(c.r, "*")]
	if resources == nil {
		return errNoRoute()
	}
	return c.serveOpenAPI("v3", openapi.V3(c.Version(), resources), resources)
}

func (c *httpCall) serveOpenAPIV2() error {
	resources := c.servedResources()
	return c.serveOpenAPI("v2", openapi.V2(c.Version(), resources), resources)
}

func (c *httpCall) serveOpenAPI(specVersion string, document *openapi.Document, resources []*catalog.Resource) error {
	encoded, contentType := document.JSON, runtime.ContentTypeJSON
	if slices.ContainsFunc(c.r.Header.Values("Accept"), func(accept string) bool { return strings.HasPrefix(accept, "application/com.github.proto-openapi") }) {
		encoded, contentType = document.Protobuf, "application/com.github.proto-openapi.spec."+specVersion+".v1.0+protobuf"
	}
	data, err := encoded()
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", contentType)
	c.w.Header().Set("Vary", "Accept")
	c.w.Header().Set("ETag", `"`+openapi.Hash(c.Version()+contentType, resources)+`"`)
	http.ServeContent(c.w, c.r, "", time.Time{}, bytes.NewReader(data))
	return nil
}
