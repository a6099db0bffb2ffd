package apiserver

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metascheme "k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"

	"github.com/gitopsim/gitopsim/apiserver/internal/wire"
)

// Handler serves the API over HTTP. A caller whose bearer token is token is a cluster administrator. Service
// account tokens are also accepted.
func (s *Server) Handler(token string) http.Handler {
	guarded := func(serve func(*httpCall) error) http.HandlerFunc {
		return s.route(func(c *httpCall) error {
			if err := c.checkAccess(token); err != nil {
				return err
			}
			return serve(c)
		})
	}
	router := chi.NewRouter()
	for _, path := range []string{"/healthz", "/livez", "/readyz"} {
		router.Get(path, s.route((*httpCall).serveHealth))
	}
	for _, slash := range []string{"", "/"} {
		router.Get("/version"+slash, s.route((*httpCall).serveVersion))
		router.Get("/api"+slash, guarded((*httpCall).serveCoreVersions))
		router.Get("/apis"+slash, guarded((*httpCall).serveGroups))
		router.Get("/apis/{group}"+slash, guarded((*httpCall).serveGroup))
		router.Get("/api/{version}"+slash, guarded((*httpCall).serveGroupVersion))
		router.Get("/apis/{group}/{version}"+slash, guarded((*httpCall).serveGroupVersion))
	}
	router.Get("/openapi/v2", guarded((*httpCall).serveOpenAPIV2))
	router.Get("/openapi/v3", guarded((*httpCall).serveOpenAPIIndex))
	router.Get("/openapi/v3/*", guarded((*httpCall).serveOpenAPIV3))
	router.Handle("/api/{version}/*", guarded((*httpCall).serveResource))
	router.Handle("/apis/{group}/{version}/*", guarded((*httpCall).serveResource))
	router.NotFound(guarded(func(*httpCall) error { return errNoRoute() }))
	router.MethodNotAllowed(guarded(func(*httpCall) error { return errNoMethod() }))
	return router
}

// httpCall is one HTTP request. The embedded Reader reads the snapshot that was published when the request
// arrived, so reads do not need the world lock.
type httpCall struct {
	Reader
	server *Server
	w      http.ResponseWriter
	r      *http.Request
	info   *apirequest.RequestInfo
	user   user.Info
}

// route returns a handler that reports errors, and even panics, to the client as a Status.
func (s *Server) route(serve func(*httpCall) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := &httpCall{Reader: s.At(s.config.Store.Published()), server: s, w: w, r: r}
		defer func() {
			if cause := recover(); cause != nil {
				c.fail(apierrors.NewInternalError(fmt.Errorf("%v", cause)))
			}
		}()
		w.Header().Set("Cache-Control", "no-cache, private")
		if err := serve(c); err != nil {
			c.fail(err)
		}
	}
}

func (c *httpCall) checkAccess(token string) (err error) {
	if c.user, err = c.server.authenticate(c.Reader, c.r, token); err != nil {
		return err
	}
	paths := apirequest.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")} //nolint:staticcheck // the fields have that type
	if c.info, err = paths.NewRequestInfo(c.r); err != nil {
		return errNoRoute()
	}
	return c.server.authorize(c.Reader, authorizer.AttributesRecord{
		User: c.user, Verb: c.info.Verb, Path: c.info.Path, ResourceRequest: c.info.IsResourceRequest,
		APIGroup: c.info.APIGroup, APIVersion: c.info.APIVersion, Resource: c.info.Resource, Subresource: c.info.Subresource,
		Namespace: c.info.Namespace, Name: c.info.Name,
	})
}

func (c *httpCall) fail(err error) {
	status := wire.Status(withStatus(err))
	if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
		c.w.Header().Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
	}
	c.w.Header().Del("Content-Type")
	if c.reply(int(status.Code), status, true) != nil {
		c.r.Header.Del("Accept") // the client accepts no supported format, so send the error as JSON
		_ = c.reply(int(status.Code), status, false)
	}
}

// reply sends an object that has no Table or metadata-only form.
func (c *httpCall) reply(code int, object runtime.Object, protobuf bool) error {
	format, err := wire.Negotiate(c.r, wire.Offer{Protobuf: protobuf})
	if err != nil {
		return err
	}
	return format.Write(c.w, code, object)
}

// AddWarning adds a Warning header to the response.
func (c *httpCall) AddWarning(agent, text string) {
	const miscellaneous, maxWarnings = 299, 100
	header, err := utilnet.NewWarningHeader(miscellaneous, agent, text)
	if sent := c.w.Header().Values("Warning"); err == nil && len(sent) < maxWarnings && !slices.Contains(sent, header) {
		c.w.Header().Add("Warning", header)
	}
}

// decodeQuery decodes the query string into one of the option types of meta/v1.
func (c *httpCall) decodeQuery(into runtime.Object) error {
	if err := metascheme.ParameterCodec.DecodeParameters(c.r.URL.Query(), metav1.SchemeGroupVersion, into); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	return nil
}

// now returns the virtual time of the snapshot that the call reads.
func (c *httpCall) now() time.Time { return c.server.config.Host.TimeAt(c.view) }

// refresh switches the call to the newest published snapshot.
func (c *httpCall) refresh() { c.view = c.server.config.Store.Published() }

// withLock runs work with the world lock held, and returns once its writes are durable.
func (c *httpCall) withLock(work func() error) (err error) {
	if failed := c.server.config.Host.Do(func() { err = work() }); failed != nil {
		summary, _, _ := strings.Cut(failed.Error(), "\n")
		return apierrors.NewInternalError(errors.New(summary))
	}
	c.refresh()
	return err
}

func errNoMethod() error {
	err := statusError(http.StatusMethodNotAllowed, metav1.StatusReasonMethodNotAllowed, "the server does not allow this method on the requested resource")
	err.ErrStatus.Details = &metav1.StatusDetails{}
	return err
}
