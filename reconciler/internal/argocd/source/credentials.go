package source

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
)

// The ConfigMaps in which Argo CD keeps SSH host keys and trusted TLS certificates.
const (
	KnownHostsConfigMap = "argocd-ssh-known-hosts-cm"
	TLSCertsConfigMap   = "argocd-tls-certs-cm"
)

// Credentials holds the content of Argo CD's repository Secrets and credential templates. The zero value has none.
type Credentials struct {
	repositories, templates []repoSecret
	project                 string
	knownHosts              string
	caCertificates          map[string]string // PEM certificates by host name
}

// repoSecret is a parsed Secret of the type repository or repo-creds.
type repoSecret struct {
	remote.Login
	name, url, project string
	oci                bool
}

// ParseCredentials reads Secrets of the types repository and repo-creds, and the ConfigMaps of SSH host keys and TLS
// certificates. It ignores other Secrets and ConfigMaps, and nil ConfigMaps.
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
	slices.SortStableFunc(c.templates, func(a, b repoSecret) int { return cmp.Compare(len(b.url), len(a.url)) })
	for _, configMap := range configMaps {
		switch {
		case configMap == nil:
		case configMap.Name == KnownHostsConfigMap:
			c.knownHosts = configMap.Data["ssh_known_hosts"]
		case configMap.Name == TLSCertsConfigMap:
			c.caCertificates = configMap.Data
		}
	}
	return c
}

func parseSecret(data map[string][]byte) repoSecret {
	text := func(key string) string { return string(data[key]) }
	flag := func(key string) bool {
		on, _ := strconv.ParseBool(text(key))
		return on
	}
	return repoSecret{
		name: text("name"), url: strings.TrimSpace(text("url")), project: text("project"),
		oci: flag("enableOCI") || text("type") == "oci",
		Login: remote.Login{
			Username: text("username"), Password: text("password"), BearerToken: text("bearerToken"),
			SSHKey: text("sshPrivateKey"), ClientCert: text("tlsClientCertData"), ClientKey: text("tlsClientCertKey"),
			Insecure: flag("insecure") || flag("insecureIgnoreHostKey"), PlainHTTP: flag("insecureOCIForceHttp"),
		},
	}
}

// ForProject returns the credentials that an app in a project may use, which include those scoped to that project.
func (c Credentials) ForProject(project string) Credentials {
	c.project = project
	return c
}

// plain returns the credentials in the form that the fetch packages take.
func (c Credentials) plain() remote.Credentials {
	return remote.Credentials{
		LoginFor: c.LoginFor, KnownHosts: c.knownHosts, CACertificates: c.caCertificates,
		Origins: remote.Origins{Login: "repository Secret", SSHKey: "sshPrivateKey", KnownHosts: KnownHostsConfigMap, CACertificates: TLSCertsConfigMap},
	}
}

// LoginFor returns the login for a URL. The project's own Secret takes precedence over a Secret for all projects. If
// that gives no credentials, they come from the template with the longest matching prefix.
func (c Credentials) LoginFor(url string) remote.Login {
	url = normalizeURL(strings.TrimPrefix(url, "oci://"))
	exact := c.findRepository(func(r repoSecret) bool { return r.normalizedURL() == url })
	if !exact.Anonymous() {
		return exact.Login
	}
	for _, template := range c.templates {
		if template.url != "" && template.isPrefixOf(url) {
			login := template.Login
			login.Insecure = login.Insecure || exact.Insecure
			login.PlainHTTP = login.PlainHTTP || exact.PlainHTTP
			return login
		}
	}
	return exact.Login
}

// urlOfNamedRepository returns the URL of the repository that a chart's dependency calls "@name", or "".
func (c Credentials) urlOfNamedRepository(name string) string {
	found := c.findRepository(func(r repoSecret) bool { return r.name == name })
	if found.oci {
		return "oci://" + strings.TrimPrefix(found.url, "oci://")
	}
	return found.url
}

func (c Credentials) findRepository(matches func(repoSecret) bool) repoSecret {
	for _, project := range []string{c.project, ""} {
		for _, r := range c.repositories {
			if r.project == project && matches(r) {
				return r
			}
		}
	}
	return repoSecret{}
}

// isPrefixOf reports whether a template's URL is a prefix of a URL. A host name must match whole: the template for
// example.com does not apply to example.com.example.org.
func (r repoSecret) isPrefixOf(url string) bool {
	rest, ok := strings.CutPrefix(url, r.normalizedURL())
	hasPath := strings.Contains(strings.Replace(r.normalizedURL(), "://", "", 1), "/")
	return ok && (hasPath || rest == "" || rest[0] == '/' || rest[0] == ':')
}

func (r repoSecret) normalizedURL() string { return normalizeURL(strings.TrimPrefix(r.url, "oci://")) }

// normalizeURL returns the same string for all the URLs that Argo CD treats as one repository.
func normalizeURL(url string) string {
	url = strings.ToLower(strings.TrimSpace(url))
	if !strings.Contains(url, "://") && strings.Contains(url, "@") {
		url = strings.Replace(url, ":", "/", 1)
	}
	return strings.TrimPrefix(strings.TrimSuffix(strings.TrimSuffix(url, "/"), ".git"), "ssh://")
}
