// Package remote is the only way to the network. It decides which hosts may be contacted, applies credentials and
// limits to each request, and keeps the download cache.
package remote

// Login holds the credentials and connection settings for one repository.
type Login struct {
	Username, Password string
	BearerToken        string
	SSHKey             string
	ClientCert         string
	ClientKey          string
	// Insecure skips the verification of the server's certificate or host key.
	Insecure bool
	// PlainHTTP connects to an OCI registry without TLS.
	PlainHTTP bool
}

// Anonymous reports whether the login has nothing to authenticate with.
func (l Login) Anonymous() bool {
	return l.Username == "" && l.Password == "" && l.BearerToken == "" && l.SSHKey == "" && l.ClientCert == ""
}

// Credentials are the logins and trusted keys that a download may use.
type Credentials struct {
	// LoginFor returns the login for a URL. It is also asked about the URLs that a chart repository's index points
	// to, which may be on other hosts. If it is nil, every download is anonymous.
	LoginFor func(url string) Login
	// KnownHosts is the content of an SSH known_hosts file.
	KnownHosts string
	// CACertificates holds PEM certificates by host name. For that host, they replace the system's.
	CACertificates map[string]string
	Origins        Origins
}

// Origins name the places where the user configures credentials, so that error messages can point to them.
type Origins struct {
	// Login is the kind of object that holds a login, as in "no <Login> has credentials for this URL".
	Login string
	// SSHKey is the field that holds the private key.
	SSHKey string
	// KnownHosts and CACertificates are the objects that hold the fields of [Credentials] with those names.
	KnownHosts, CACertificates string
}

// Login returns the login for a URL, which is anonymous if there is none.
func (c Credentials) Login(url string) Login {
	if c.LoginFor == nil {
		return Login{}
	}
	return c.LoginFor(url)
}
