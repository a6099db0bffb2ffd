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

	"github.com/gitopsim/gitopsim/reconciler/internal/render/limit"
)

const (
	// MaxFileSize bounds an index, a chart or any other single download.
	MaxFileSize = 100 << 20
	// maxPackResponse bounds the answer to a POST, which is how git asks for a pack.
	maxPackResponse = 1 << 30
	// maxErrorSize is as much of an error page as is worth quoting.
	maxErrorSize = 512
	// patience is how long a server may take to pick up and to begin its answer.
	patience = 15 * time.Second
)

// Client returns an HTTP client that holds every request, redirects included, to the policy.
func (e Endpoint) Client() *http.Client {
	return &http.Client{Transport: guardedTransport{e}, Timeout: e.Timeout}
}

type guardedTransport struct{ Endpoint }

func (t guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.Permit(request.URL.Hostname()); err != nil {
		return nil, err
	}
	config, err := t.tlsConfig(request.URL.Hostname())
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: patience}).DialContext,
		TLSClientConfig:       config,
		TLSHandshakeTimeout:   patience,
		ResponseHeaderTimeout: patience,
		DisableKeepAlives:     true,
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	room := int64(MaxFileSize)
	if request.Method == http.MethodPost {
		room = maxPackResponse
	}
	body := limit.Reader(response.Body, room, "the response")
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
	if authority := e.Credentials.authorities[host]; authority != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(authority)) {
			return nil, fmt.Errorf("%s has no valid certificate under %s", CertificatesConfigMap, host)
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

// Download fetches the endpoint over HTTP, without the cache. A file that the
// server says it does not have is a fault of the source, not a missing input.
func (e Endpoint) Download(ctx context.Context) ([]byte, error) {
	if !IsHTTP(e.URL) {
		return nil, fmt.Errorf("%s is not an http or https URL", e.Name)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.URL, nil)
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
		return nil, e.Unreachable(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, e.Refused(response.StatusCode, fmt.Errorf("failed to fetch %s : %s", e.Name, response.Status))
	}
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, e.Unreachable(fmt.Errorf("reading %s: %w", e.Name, err))
	}
	return content, nil
}

// Refused says what kind of error an HTTP status is.
func (e Endpoint) Refused(status int, err error) error {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return e.Unauthenticated()
	case http.StatusNotFound:
		return err
	default:
		return e.Unreachable(err)
	}
}

// Get downloads a file, or offline returns it as it last was.
func (e Endpoint) Get(ctx context.Context) ([]byte, error) {
	return e.Latest("file", func() ([]byte, error) { return e.Download(ctx) })
}
