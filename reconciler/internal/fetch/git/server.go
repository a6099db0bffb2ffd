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

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/limit"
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
		return server{}, remote.Missingf(remote.HostNotAllowed, endpoint.Name,
			"%s is a local path, which is never followed; map a URL to it with --repo URL=DIR", endpoint.Name)
	case address.Protocol != "http" && address.Protocol != "https" && address.Protocol != "ssh":
		return server{}, remote.Missingf(remote.NotModelled, endpoint.Name,
			"%s is not fetched: only http, https and ssh URLs are", endpoint.Name)
	}
	return server{endpoint, address}, nil
}

// session is a conversation with a server that has said what it has.
type session struct {
	transport.UploadPackSession
	offer *packp.AdvRefs
}

// talk holds one conversation within the time limit.
func (s server) talk(with func(context.Context, session) error) error {
	ctx, cancel := context.WithTimeoutCause(context.Background(), s.Timeout, fmt.Errorf("%s: timeout after %s", s.Name, s.Timeout))
	defer cancel()
	_, err := limit.Run(ctx, func() (struct{}, error) {
		opened, err := s.connect()
		if err != nil {
			return struct{}{}, err
		}
		// Closing is what wakes a read from an SSH server that has gone quiet.
		context.AfterFunc(ctx, func() { _ = opened.Close() })
		offer, err := opened.AdvertisedReferencesContext(ctx)
		if errors.Is(err, transport.ErrEmptyRemoteRepository) {
			offer, err = packp.NewAdvRefs(), nil
		}
		if err == nil {
			err = with(ctx, session{opened, offer})
		}
		return struct{}{}, err
	})
	if errors.Is(err, transport.ErrAuthenticationRequired) || errors.Is(err, transport.ErrAuthorizationFailed) ||
		err != nil && strings.Contains(err.Error(), "ssh: unable to authenticate") {
		return s.Unauthenticated()
	}
	if errors.Is(err, pktline.ErrInvalidPktLen) {
		err = fmt.Errorf("the answer of %s broke off or is not git's: %w", s.Name, err)
	}
	return s.Unreachable(err)
}

func (s server) connect() (transport.UploadPackSession, error) {
	if err := s.Permit(strings.Trim(s.address.Host, "[]")); err != nil {
		return nil, err
	}
	if s.address.Protocol == "ssh" {
		auth, err := s.sshAuth()
		if err != nil {
			return nil, err
		}
		return gitssh.NewClient(nil).NewUploadPackSession(s.address, auth)
	}
	var auth transport.AuthMethod
	if s.Login.BearerToken != "" {
		auth = &githttp.TokenAuth{Token: s.Login.BearerToken}
	} else if s.Login.Password != "" {
		auth = &githttp.BasicAuth{Username: cmp.Or(s.Login.Username, "x-access-token"), Password: s.Login.Password}
	}
	return githttp.NewClient(s.Client()).NewUploadPackSession(s.address, auth)
}

// sshAuth uses the Secret's key alone, never the user's own keys or agent. With
// no host keys from Argo CD's ConfigMap, the user's known_hosts stands in for its built-in list.
func (s server) sshAuth() (transport.AuthMethod, error) {
	if s.Login.SSHKey == "" {
		return nil, transport.ErrAuthenticationRequired
	}
	auth, err := gitssh.NewPublicKeys(cmp.Or(s.address.User, "git"), []byte(s.Login.SSHKey), "")
	if err != nil {
		return nil, remote.Missingf(remote.Unauthenticated, s.Name, "authentication required: the sshPrivateKey for %s: %w", s.Name, err)
	}
	if s.Login.Insecure {
		auth.HostKeyCallback = ssh.InsecureIgnoreHostKey()
		return auth, nil
	}
	file, err := s.KnownHosts()
	if err != nil || file == "" {
		return auth, err
	}
	known, err := gitssh.NewKnownHostsDb(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", remote.KnownHostsConfigMap, err)
	}
	auth.HostKeyCallback = known.HostKeyCallback()
	auth.HostKeyAlgorithms = known.HostKeyAlgorithms(net.JoinHostPort(s.address.Host, strconv.Itoa(cmp.Or(s.address.Port, gitssh.DefaultPort))))
	return auth, nil
}

// listRefs returns the server's [Refs] as JSON.
func (s server) listRefs() ([]byte, error) {
	refs := Refs{}
	err := s.talk(func(_ context.Context, with session) error {
		if with.offer.Head != nil {
			refs["HEAD"] = with.offer.Head.String()
		}
		for name, hash := range with.offer.References {
			refs[name] = cmp.Or(with.offer.Peeled[name], hash).String()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(refs)
}
