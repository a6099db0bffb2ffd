package git

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"golang.org/x/crypto/ssh"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/limit"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
)

// server is a repository that is reached over HTTP or SSH.
type server struct {
	remote.Endpoint
	address *transport.Endpoint
}

func newServer(endpoint remote.Endpoint) (server, error) {
	address, err := transport.NewEndpoint(endpoint.URL)
	switch {
	case err != nil || endpoint.URL == "":
		return server{}, fmt.Errorf("%q is not a git URL", endpoint.Name)
	case address.Protocol == "file":
		return server{}, fetch.Missingf(fetch.HostNotAllowed, endpoint.Name,
			"%s is a local path, which is never followed; map a URL to it with --repo URL=DIR", endpoint.Name)
	case address.Protocol != "http" && address.Protocol != "https" && address.Protocol != "ssh":
		return server{}, fetch.Missingf(fetch.NotModelled, endpoint.Name,
			"%s is not fetched: only http, https and ssh URLs are", endpoint.Name)
	}
	return server{endpoint, address}, nil
}

// through returns the server with an endpoint that the download cache has prepared.
func (s server) through(endpoint remote.Endpoint) server {
	address := *s.address // go-git changes the address when it follows a redirect
	return server{endpoint, &address}
}

// session is an open connection to a server that has advertised its refs.
type session struct {
	transport.UploadPackSession
	advertised *packp.AdvRefs
}

// withSession connects to the server and calls use, all within the endpoint's timeout.
func (s server) withSession(use func(context.Context, session) error) error {
	return s.run(func(ctx context.Context) error {
		opened, err := s.connect()
		if err != nil {
			return err
		}
		// Only closing the connection interrupts a read from an SSH server that has stopped responding.
		context.AfterFunc(ctx, func() { _ = opened.Close() })
		advertised, err := opened.AdvertisedReferencesContext(ctx)
		if errors.Is(err, transport.ErrEmptyRemoteRepository) {
			advertised, err = packp.NewAdvRefs(), nil
		}
		if err == nil {
			err = use(ctx, session{opened, advertised})
		}
		return err
	})
}

// run calls a function that talks to the server, within the endpoint's timeout. Any error becomes a missing input.
func (s server) run(talk func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(context.Background(), s.Timeout, fmt.Errorf("%s: timeout after %s", s.Name, s.Timeout))
	defer cancel()
	_, err := limit.Run(ctx, func() (struct{}, error) { return struct{}{}, talk(ctx) })
	if errors.Is(err, transport.ErrAuthenticationRequired) || errors.Is(err, transport.ErrAuthorizationFailed) ||
		err != nil && strings.Contains(err.Error(), "ssh: unable to authenticate") {
		return s.AuthError()
	}
	if errors.Is(err, pktline.ErrInvalidPktLen) {
		err = fmt.Errorf("the answer of %s broke off or is not git's: %w", s.Name, err)
	}
	return s.UnreachableError(err)
}

func (s server) connect() (transport.UploadPackSession, error) {
	if err := s.CheckHost(strings.Trim(s.address.Host, "[]")); err != nil {
		return nil, err
	}
	if s.address.Protocol == "ssh" {
		auth, err := s.sshAuth()
		if err != nil {
			return nil, err
		}
		return gitssh.NewClient(nil).NewUploadPackSession(s.address, auth)
	}
	return githttp.NewClient(s.Client()).NewUploadPackSession(s.address, s.httpAuth())
}

// httpAuth returns the login as a token or a password, or nil if it has neither.
func (s server) httpAuth() githttp.AuthMethod {
	switch {
	case s.Login.BearerToken != "":
		return &githttp.TokenAuth{Token: s.Login.BearerToken}
	case s.Login.Password != "":
		return &githttp.BasicAuth{Username: cmp.Or(s.Login.Username, "x-access-token"), Password: s.Login.Password}
	default:
		return nil
	}
}

// sshAddress returns the host and port of an SSH server.
func (s server) sshAddress() string {
	return net.JoinHostPort(strings.Trim(s.address.Host, "[]"), strconv.Itoa(cmp.Or(s.address.Port, gitssh.DefaultPort)))
}

// sshAuth authenticates with the login's key only, never with the user's own keys or SSH agent. If the credentials
// have no host keys, the user's known_hosts file is used, in place of the list that a GitOps engine ships with.
func (s server) sshAuth() (gitssh.AuthMethod, error) {
	if s.Login.SSHKey == "" {
		return nil, transport.ErrAuthenticationRequired
	}
	auth, err := gitssh.NewPublicKeys(cmp.Or(s.address.User, "git"), []byte(s.Login.SSHKey), "")
	if err != nil {
		return nil, fetch.Missingf(fetch.Unauthenticated, s.Name, "authentication required: the %s for %s: %w", s.Credentials.Origins.SSHKey, s.Name, err)
	}
	if s.Login.Insecure {
		auth.HostKeyCallback = ssh.InsecureIgnoreHostKey()
		return auth, nil
	}
	file, err := s.KnownHostsFile()
	if err != nil || file == "" {
		return auth, err
	}
	known, err := gitssh.NewKnownHostsDb(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Credentials.Origins.KnownHosts, err)
	}
	auth.HostKeyCallback = known.HostKeyCallback()
	auth.HostKeyAlgorithms = known.HostKeyAlgorithms(s.sshAddress())
	return auth, nil
}

// listRefs returns the server's [Refs] as JSON.
func (s server) listRefs() ([]byte, error) {
	refs := Refs{}
	err := s.withSession(func(_ context.Context, conn session) error {
		if conn.advertised.Head != nil {
			refs["HEAD"] = conn.advertised.Head.String()
		}
		for name, hash := range conn.advertised.References {
			refs[name] = cmp.Or(conn.advertised.Peeled[name], hash).String()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(refs)
}
