package source

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
)

// These annotations mark a Secret that stands in for one whose keys, or whose values, are unknown.
const (
	anyKeyAnnotation        = "gitopsim.dev/any-key"
	valuesUnknownAnnotation = "gitopsim.dev/values-unknown"
)

// secret is the content of a Secret. The zero value stands for no Secret.
type secret struct {
	data        map[string][]byte
	placeholder bool
}

func (s secret) get(key string) string { return string(s.data[key]) }

func nameOf(ref *meta.LocalObjectReference) string {
	if ref == nil {
		return ""
	}
	return ref.Name
}

// readSecret returns the zero value if the name is empty.
func readSecret(env *controller.Env, namespace, name string) (secret, error) {
	if name == "" {
		return secret{}, nil
	}
	ref := apiserver.Ref{Kind: "Secret", Namespace: namespace, Name: name}
	stored, ok := env.Home.Get(ref).(*corev1.Secret)
	switch {
	case !ok:
		return secret{}, controller.NotFound(ref)
	case stored.Annotations[anyKeyAnnotation] == "true", stored.Annotations[valuesUnknownAnnotation] == "true":
		return secret{placeholder: true}, nil
	}
	return secret{data: stored.Data}, nil
}

// credentialsFor returns credentials that are sent only to the host of an address. The certificates come from tls.
func credentialsFor(address string, login remote.Login, tls secret) remote.Credentials {
	login.ClientCert, login.ClientKey = cmp.Or(tls.get("tls.crt"), tls.get("certFile")), cmp.Or(tls.get("tls.key"), tls.get("keyFile"))
	host := hostOf(address)
	credentials := remote.Credentials{LoginFor: func(other string) remote.Login {
		if hostOf(other) != host {
			return remote.Login{}
		}
		return login
	}}
	if authority := cmp.Or(tls.get("ca.crt"), tls.get("caFile")); authority != "" {
		credentials.CACertificates = map[string]string{(&url.URL{Host: host}).Hostname(): authority}
	}
	return credentials
}

// hostOf returns the host and port of a URL, which may lack a scheme.
func hostOf(address string) string {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	host, _, _ := strings.Cut(address, "/")
	return strings.ToLower(host[strings.LastIndex(host, "@")+1:])
}

// gitCredentials returns the credentials of a GitRepository. The name of its Secret may be empty.
func gitCredentials(env *controller.Env, address, namespace, secretName string) (remote.Credentials, error) {
	keys, err := readSecret(env, namespace, secretName)
	if err != nil {
		prefix := fmt.Sprintf("failed to get secret '%s/%s'", namespace, secretName)
		return remote.Credentials{}, fmt.Errorf("%s: %[1]s: %w", prefix, err)
	}
	login := remote.Login{Username: keys.get("username"), Password: keys.get("password"), BearerToken: keys.get("bearerToken"), SSHKey: keys.get("identity")}
	if err := checkGitLogin(address, keys); err != nil && !keys.placeholder {
		return remote.Credentials{}, fmt.Errorf("failed to configure authentication options: %w", err)
	}
	credentials := credentialsFor(address, login, keys)
	credentials.KnownHosts = keys.get("known_hosts")
	return credentials, nil
}

// checkGitLogin returns an error if a Secret lacks a key that the URL's protocol needs.
func checkGitLogin(address string, keys secret) error {
	protocol, _, _ := strings.Cut(address, "://")
	if protocol == "ssh" {
		for _, key := range []string{"identity", "known_hosts"} {
			if keys.get(key) == "" {
				return fmt.Errorf("invalid 'ssh' auth option: '%s' is required", key)
			}
		}
	} else if keys.get("password") != "" && keys.get("username") == "" {
		return fmt.Errorf("invalid '%s' auth option: 'password' requires 'username' to be set", protocol)
	}
	return nil
}

// basicLogin returns the user name and password of a Secret, which must have both or neither.
func basicLogin(keys secret) (remote.Login, error) {
	login := remote.Login{Username: keys.get("username"), Password: keys.get("password")}
	switch {
	case login.Username != "" && login.Password == "":
		return login, errors.New("malformed basic auth - has 'username' but missing 'password'")
	case login.Username == "" && login.Password != "":
		return login, errors.New("malformed basic auth - has 'password' but missing 'username'")
	}
	return login, nil
}

// dockerConfig is the content of an image pull Secret.
type dockerConfig struct {
	Auths map[string]struct {
		Username string `json:"username"`
		Password string `json:"password"`
		// Auth is "USERNAME:PASSWORD" in base64.
		Auth string `json:"auth"`
	} `json:"auths"`
}

// registryLogin returns the login that an image pull Secret has for the registry of an address. It is anonymous if the
// Secret has none, or is malformed.
func registryLogin(keys secret, address string) remote.Login {
	var config dockerConfig
	if json.Unmarshal(keys.data[corev1.DockerConfigJsonKey], &config) != nil {
		return remote.Login{}
	}
	registry := func(address string) string {
		return strings.Replace(hostOf(address), "index.docker.io", "docker.io", 1)
	}
	for _, name := range slices.Sorted(maps.Keys(config.Auths)) {
		if entry := config.Auths[name]; registry(name) == registry(address) {
			if pair, err := base64.StdEncoding.DecodeString(entry.Auth); err == nil && len(pair) > 0 {
				entry.Username, entry.Password, _ = strings.Cut(string(pair), ":")
			}
			return remote.Login{Username: entry.Username, Password: entry.Password}
		}
	}
	return remote.Login{}
}

// noticeAccess raises a notice for each of a source's settings that is not evaluated.
func noticeAccess[T object](p *pass[T], provider string, proxy *meta.LocalObjectReference, verify bool) {
	if provider != "" && provider != "generic" {
		p.Notice(fmt.Sprintf("spec.provider %s is not modelled, so the source is fetched without that provider's credentials", provider))
	}
	if proxy != nil {
		p.Notice("spec.proxySecretRef is not modelled, so the source is fetched without that proxy")
	}
	if verify {
		p.Notice("spec.verify is not evaluated, so the source is used whether or not it is signed")
	}
}
