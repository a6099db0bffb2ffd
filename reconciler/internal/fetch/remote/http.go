package remote

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"oras.land/oras-go/v2/registry/remote/retry"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/limit"
)

const (
	// MaxFileSize limits an index, a chart or any other single download.
	MaxFileSize = 100 << 20
	// maxPackResponse limits the response to a POST, which is how git requests a packfile.
	maxPackResponse = 1 << 30
	// maxErrorSize is how much of an error page is read, to be quoted in a message.
	maxErrorSize = 512
	// responseTimeout limits each of connecting, the TLS handshake and the wait for response headers.
	responseTimeout = 15 * time.Second
)

// Client returns an HTTP client that applies the network policy to every request, including redirects. It repeats a
// request that the server refuses for the time being.
func (e Endpoint) Client() *http.Client {
	return &http.Client{Transport: policyTransport{e}, Timeout: e.Timeout}
}

type policyTransport struct{ Endpoint }

func (t policyTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.CheckHost(request.URL.Hostname()); err != nil {
		return nil, err
	}
	config, err := t.tlsConfig(request.URL.Hostname())
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: responseTimeout}).DialContext,
		TLSClientConfig:       config,
		TLSHandshakeTimeout:   responseTimeout,
		ResponseHeaderTimeout: responseTimeout,
		DisableKeepAlives:     true,
	}
	retrying := retry.Transport{Base: transport, Policy: func() retry.Policy { return &retryPolicy{} }}
	response, err := retrying.RoundTrip(request.Clone(request.Context()))
	if err != nil {
		return nil, err
	}
	maxSize := int64(MaxFileSize)
	if request.Method == http.MethodPost {
		maxSize = maxPackResponse
	}
	body := limit.Reader(response.Body, maxSize, "the response")
	if response.StatusCode >= http.StatusBadRequest {
		body = io.LimitReader(body, maxErrorSize)
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{body, response.Body}
	return response, nil
}

func (e Endpoint) tlsConfig(host string) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: e.Login.Insecure}
	if certificates := e.Credentials.CACertificates[host]; certificates != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(certificates)) {
			return nil, fmt.Errorf("%s has no valid certificate under %s", e.Credentials.Origins.CACertificates, host)
		}
	}
	if e.Login.ClientCert != "" {
		pair, err := tls.X509KeyPair([]byte(e.Login.ClientCert), []byte(e.Login.ClientKey))
		if err != nil {
			return nil, fmt.Errorf("the client certificate for %s: %w", e.Name, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// Download fetches the endpoint over HTTP, bypassing the cache.
func (e Endpoint) Download(ctx context.Context) ([]byte, error) { return e.send(ctx, http.MethodGet) }

// Head returns an error unless the server offers the endpoint's file.
func (e Endpoint) Head(ctx context.Context) error {
	_, err := e.send(ctx, http.MethodHead)
	return err
}

func (e Endpoint) send(ctx context.Context, method string) ([]byte, error) {
	if !fetch.IsHTTP(e.URL) {
		return nil, fmt.Errorf("%s is not an http or https URL", e.Name)
	}
	request, err := http.NewRequestWithContext(ctx, method, e.URL, nil)
	if err != nil {
		return nil, err
	}
	if e.Login.BearerToken != "" {
		request.Header.Set("Authorization", "Bearer "+e.Login.BearerToken)
	} else if e.Login.Username != "" || e.Login.Password != "" {
		request.SetBasicAuth(e.Login.Username, e.Login.Password)
	}
	response, err := e.Client().Do(request)
	if err != nil {
		return nil, e.UnreachableError(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, e.StatusError(response.StatusCode, fmt.Errorf("failed to fetch %s : %s", e.Name, response.Status))
	}
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, e.UnreachableError(fmt.Errorf("reading %s: %w", e.Name, err))
	}
	return content, nil
}

// StatusError classifies the error for an HTTP status. A 404 means that the user's URL is wrong. Any other status is a
// missing input.
func (e Endpoint) StatusError(status int, err error) error {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return e.AuthError()
	case http.StatusNotFound:
		return err
	default:
		return e.UnreachableError(err)
	}
}

// Get downloads the endpoint over HTTP and caches it. Offline, it returns the cached copy.
func (e Endpoint) Get(ctx context.Context) ([]byte, error) {
	return e.FetchMutable(fileItem, func(e Endpoint) ([]byte, error) { return e.Download(ctx) })
}

// GetOnce is like [Endpoint.Get], but returns the cached copy if the network's [Memory] has the file.
func (e Endpoint) GetOnce(ctx context.Context) ([]byte, error) {
	return e.FetchOnce(fileItem, func(e Endpoint) ([]byte, error) { return e.Download(ctx) })
}

// HasFile reports whether [Endpoint.GetOnce] would return the cached copy.
func (e Endpoint) HasFile() bool { return e.Memory.has(e.MemoryKey(fileItem)) }

const fileItem = "file"
