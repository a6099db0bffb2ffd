package helm

import (
	"bytes"
	"crypto"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"net"
	"strings"
	"text/template"

	"k8s.io/client-go/util/keyutil"
)

// certificate is a pair in PEM, with the field names that templates use.
type certificate struct{ Cert, Key string }

// cryptoFunctions make Ed25519 keys whatever is asked for: Go's generators of
// other keys cannot be seeded, and no container is there to mind.
func (c *Chance) cryptoFunctions() template.FuncMap {
	authority := func(name string, days int, key string) (certificate, error) {
		return c.issue(certificateRequest{name: name, days: days, key: key, authority: true})
	}
	selfSigned := func(name string, ips, hosts []any, days int, key string) (certificate, error) {
		return c.issue(certificateRequest{name: name, ips: ips, hosts: hosts, days: days, key: key})
	}
	signed := func(name string, ips, hosts []any, days int, ca certificate, key string) (certificate, error) {
		return c.issue(certificateRequest{name: name, ips: ips, hosts: hosts, days: days, key: key, issuer: &ca})
	}
	return template.FuncMap{
		"genPrivateKey":            func(string) string { return c.privateKey() },
		"genCAWithKey":             authority,
		"genSelfSignedCertWithKey": selfSigned,
		"genSignedCertWithKey":     signed,
		"genCA":                    func(name string, days int) (certificate, error) { return authority(name, days, c.privateKey()) },
		"genSelfSignedCert": func(name string, ips, hosts []any, days int) (certificate, error) {
			return selfSigned(name, ips, hosts, days, c.privateKey())
		},
		"genSignedCert": func(name string, ips, hosts []any, days int, ca certificate) (certificate, error) {
			return signed(name, ips, hosts, days, ca, c.privateKey())
		},
		"buildCustomCert": customCertificate,
		"bcrypt":          c.bcrypt,
		"htpasswd":        c.htpasswd,
		"encryptAES":      c.encryptAES,
	}
}

func (c *Chance) privateKey() string {
	// Marshalling fails only for a type of key that it does not know.
	der, _ := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(c.bytes(ed25519.SeedSize)))
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

type certificateRequest struct {
	name, key  string
	ips, hosts []any
	days       int
	authority  bool
	issuer     *certificate // nil for one that signs itself
}

func (c *Chance) issue(request certificateRequest) (certificate, error) {
	subject, err := c.subject(request)
	if err != nil {
		return certificate{}, err
	}
	parsed, err := keyutil.ParsePrivateKeyPEM([]byte(request.key))
	key, ok := parsed.(crypto.Signer)
	if !ok {
		return certificate{}, errors.Join(errors.New("parsing private key"), err)
	}
	parent, signer := subject, crypto.PrivateKey(key)
	if request.issuer != nil {
		pair, err := tls.X509KeyPair([]byte(request.issuer.Cert), []byte(request.issuer.Key))
		if err != nil {
			return certificate{}, fmt.Errorf("error parsing certificate: %w", err)
		}
		parent, signer = pair.Leaf, pair.PrivateKey
	}
	// With no random source, every kind of key signs deterministically.
	der, err := x509.CreateCertificate(nil, subject, parent, key.Public(), signer)
	if err != nil {
		return certificate{}, fmt.Errorf("error creating certificate: %w", err)
	}
	return certificate{Cert: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), Key: request.key}, nil
}

func (c *Chance) subject(request certificateRequest) (*x509.Certificate, error) {
	subject := &x509.Certificate{
		SerialNumber:          new(big.Int).SetBytes(c.bytes(16)),
		Subject:               pkix.Name{CommonName: request.name},
		NotBefore:             c.now(),
		NotAfter:              c.now().AddDate(0, 0, request.days),
		KeyUsage:              x509.KeyUsageKeyEncipherment | x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		BasicConstraintsValid: true,
		IsCA:                  request.authority,
	}
	if request.authority {
		subject.KeyUsage |= x509.KeyUsageCertSign
	}
	for _, host := range request.hosts {
		subject.DNSNames = append(subject.DNSNames, fmt.Sprint(host))
	}
	for _, written := range request.ips {
		ip := net.ParseIP(fmt.Sprint(written))
		if ip == nil {
			return nil, fmt.Errorf("error parsing ip: %v", written)
		}
		subject.IPAddresses = append(subject.IPAddresses, ip)
	}
	return subject, nil
}

func customCertificate(encodedCert, encodedKey string) (certificate, error) {
	cert, certErr := base64.StdEncoding.DecodeString(encodedCert)
	key, keyErr := base64.StdEncoding.DecodeString(encodedKey)
	_, pairErr := tls.X509KeyPair(cert, key)
	return certificate{string(cert), string(key)}, errors.Join(certErr, keyErr, pairErr)
}

// bcrypt has the form of a hash and differs at each render as one does, but
// matches no password: the library takes its salt from the system alone.
func (c *Chance) bcrypt(string) string {
	const saltAndHash = 53
	return "$2a$10$" + c.text(saltAndHash, "./"+letters+digits)
}

func (c *Chance) htpasswd(user, password string) string {
	if strings.Contains(user, ":") {
		return "invalid username: " + user
	}
	return user + ":" + c.bcrypt(password)
}

// encryptAES writes what Sprig's decryptAES reads: an IV, then AES-256 in CBC mode with PKCS #7 padding.
func (c *Chance) encryptAES(password, text string) (string, error) {
	if text == "" {
		return "", nil
	}
	var key [32]byte
	copy(key[:], password)
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return "", err
	}
	padding := aes.BlockSize - len(text)%aes.BlockSize
	iv, data := c.bytes(aes.BlockSize), append([]byte(text), bytes.Repeat([]byte{byte(padding)}, padding)...)
	cipher.NewCBCEncrypter(block, iv).CryptBlocks(data, data)
	return base64.StdEncoding.EncodeToString(append(iv, data...)), nil
}
