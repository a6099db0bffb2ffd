// Package remote is the one way out to the network: which hosts may be
// contacted, with which credentials and limits, and the cache that downloads land in.
package remote

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// Where credentials are kept.
const (
	KnownHostsConfigMap   = "argocd-ssh-known-hosts-cm"
	CertificatesConfigMap = "argocd-tls-certs-cm"
)

// Login is how to reach one repository.
type Login struct {
	Username, Password string
	BearerToken        string
	SSHKey             string
	ClientCert         string
	ClientKey          string
	// Insecure skips the check of the server's certificate or host key.
	Insecure bool
	// PlainHTTP reaches an OCI registry without TLS.
	PlainHTTP bool
}

func (l Login) anonymous() bool {
	return l.Username == "" && l.Password == "" && l.BearerToken == "" && l.SSHKey == "" && l.ClientCert == ""
}

// Credentials is what the repository Secrets say. The zero value has none.
type Credentials struct {
	repositories, templates []credential
	project                 string
	knownHosts              string
	authorities             map[string]string // PEM certificates by host name
}

type credential struct {
	Login
	name, url, project string
	oci                bool
}

// ParseCredentials reads repository and repo-creds Secrets, and the ConfigMaps
// of SSH host keys and TLS certificates. It passes over any others, and nil.
func ParseCredentials(secrets []*corev1.Secret, configMaps ...*corev1.ConfigMap) Credentials {
	var c Credentials
	for _, secret := range secrets {
		switch secret.Labels[api.LabelSecretType] {
		case api.SecretTypeRepository:
			c.repositories = append(c.repositories, parseSecret(secret.Data))
		case api.SecretTypeRepoCreds:
			c.templates = append(c.templates, parseSecret(secret.Data))
		}
	}
	slices.SortStableFunc(c.templates, func(a, b credential) int { return cmp.Compare(len(b.url), len(a.url)) })
	for _, configMap := range configMaps {
		switch {
		case configMap == nil:
		case configMap.Name == KnownHostsConfigMap:
			c.knownHosts = configMap.Data["ssh_known_hosts"]
		case configMap.Name == CertificatesConfigMap:
			c.authorities = configMap.Data
		}
	}
	return c
}

func parseSecret(data map[string][]byte) credential {
	text := func(key string) string { return string(data[key]) }
	flag := func(key string) bool {
		on, _ := strconv.ParseBool(text(key))
		return on
	}
	return credential{
		name: text("name"), url: strings.TrimSpace(text("url")), project: text("project"),
		oci: flag("enableOCI") || text("type") == "oci",
		Login: Login{
			Username: text("username"), Password: text("password"), BearerToken: text("bearerToken"),
			SSHKey: text("sshPrivateKey"), ClientCert: text("tlsClientCertData"), ClientKey: text("tlsClientCertKey"),
			Insecure: flag("insecure") || flag("insecureIgnoreHostKey"), PlainHTTP: flag("insecureOCIForceHttp"),
		},
	}
}

// In returns the credentials as an app of a project sees them.
func (c Credentials) In(project string) Credentials {
	c.project = project
	return c
}

// For returns the login for a URL: that of the project's own Secret, else of a
// Secret for all projects, filled in from the template with the longest matching prefix.
func (c Credentials) For(url string) Login {
	url = Normalize(strings.TrimPrefix(url, "oci://"))
	own := c.repository(func(r credential) bool { return r.key() == url })
	if !own.anonymous() {
		return own.Login
	}
	for _, template := range c.templates {
		if template.url != "" && template.covers(url) {
			login := template.Login
			login.Insecure = login.Insecure || own.Insecure
			login.PlainHTTP = login.PlainHTTP || own.PlainHTTP
			return login
		}
	}
	return own.Login
}

// Named returns the URL of the repository that a chart's dependency calls "@name", or "".
func (c Credentials) Named(name string) string {
	found := c.repository(func(r credential) bool { return r.name == name })
	if found.oci {
		return "oci://" + strings.TrimPrefix(found.url, "oci://")
	}
	return found.url
}

func (c Credentials) repository(matches func(credential) bool) credential {
	for _, project := range []string{c.project, ""} {
		for _, r := range c.repositories {
			if r.project == project && matches(r) {
				return r
			}
		}
	}
	return credential{}
}

// covers matches by prefix, but never a longer host name than the template's.
func (c credential) covers(url string) bool {
	rest, ok := strings.CutPrefix(url, c.key())
	hasPath := strings.Contains(strings.Replace(c.key(), "://", "", 1), "/")
	return ok && (hasPath || rest == "" || rest[0] == '/' || rest[0] == ':')
}

func (c credential) key() string { return Normalize(strings.TrimPrefix(c.url, "oci://")) }

// Normalize gives the spellings of a URL that Argo CD takes for one repository the same form.
func Normalize(url string) string {
	url = strings.ToLower(strings.TrimSpace(url))
	if !strings.Contains(url, "://") && strings.Contains(url, "@") {
		url = strings.Replace(url, ":", "/", 1)
	}
	return strings.TrimPrefix(strings.TrimSuffix(strings.TrimSuffix(url, "/"), ".git"), "ssh://")
}
