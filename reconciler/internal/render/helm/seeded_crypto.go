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

// certificate is a certificate and its key in PEM, with the field names that templates use.
type certificate struct{ Cert, Key string }

// cryptoFunctions generate Ed25519 keys, whatever type a template asks for. Go's generators for other types cannot be
// seeded, and no container runs that could notice the difference.
func (s *seededFuncs) cryptoFunctions() template.FuncMap {
	newCA := func(name string, days int, key string) (certificate, error) {
		return s.issue(certificateRequest{name: name, days: days, key: key, isCA: true})
	}
	selfSigned := func(name string, ips, hosts []any, days int, key string) (certificate, error) {
		return s.issue(certificateRequest{name: name, ips: ips, hosts: hosts, days: days, key: key})
	}
	signed := func(name string, ips, hosts []any, days int, ca certificate, key string) (certificate, error) {
		return s.issue(certificateRequest{name: name, ips: ips, hosts: hosts, days: days, key: key, issuer: &ca})
	}
	return template.FuncMap{
		"genPrivateKey":            func(string) string { return s.privateKey() },
		"genCAWithKey":             newCA,
		"genSelfSignedCertWithKey": selfSigned,
		"genSignedCertWithKey":     signed,
		"genCA":                    func(name string, days int) (certificate, error) { return newCA(name, days, s.privateKey()) },
		"genSelfSignedCert": func(name string, ips, hosts []any, days int) (certificate, error) {
			return selfSigned(name, ips, hosts, days, s.privateKey())
		},
		"genSignedCert": func(name string, ips, hosts []any, days int, ca certificate) (certificate, error) {
			return signed(name, ips, hosts, days, ca, s.privateKey())
		},
		"buildCustomCert": customCertificate,
		"bcrypt":          s.bcrypt,
		"htpasswd":        s.htpasswd,
		"encryptAES":      s.encryptAES,
	}
}

func (s *seededFuncs) privateKey() string {
	// Marshalling fails only for unsupported key types.
	der, _ := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(s.randomBytes(ed25519.SeedSize)))
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

type certificateRequest struct {
	name, key  string
	ips, hosts []any
	days       int
	isCA       bool
	issuer     *certificate // nil for a self-signed certificate
}

func (s *seededFuncs) issue(request certificateRequest) (certificate, error) {
	subject, err := s.certificateTemplate(request)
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
	// With a nil random source, every type of key signs deterministically.
	der, err := x509.CreateCertificate(nil, subject, parent, key.Public(), signer)
	if err != nil {
		return certificate{}, fmt.Errorf("error creating certificate: %w", err)
	}
	return certificate{Cert: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), Key: request.key}, nil
}

func (s *seededFuncs) certificateTemplate(request certificateRequest) (*x509.Certificate, error) {
	subject := &x509.Certificate{
		SerialNumber:          new(big.Int).SetBytes(s.randomBytes(16)),
		Subject:               pkix.Name{CommonName: request.name},
		NotBefore:             s.now(),
		NotAfter:              s.now().AddDate(0, 0, request.days),
		KeyUsage:              x509.KeyUsageKeyEncipherment | x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		BasicConstraintsValid: true,
		IsCA:                  request.isCA,
	}
	if request.isCA {
		subject.KeyUsage |= x509.KeyUsageCertSign
	}
	for _, host := range request.hosts {
		subject.DNSNames = append(subject.DNSNames, fmt.Sprint(host))
	}
	for _, address := range request.ips {
		ip := net.ParseIP(fmt.Sprint(address))
		if ip == nil {
			return nil, fmt.Errorf("error parsing ip: %v", address)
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

// bcrypt returns a string that looks like a bcrypt hash and changes with the seed, but matches no password. The bcrypt
// library takes its salt only from the system's random source.
func (s *seededFuncs) bcrypt(string) string {
	const saltAndHash = 53
	return "$2a$10$" + s.randomString(saltAndHash, "./"+letters+digits)
}

func (s *seededFuncs) htpasswd(user, password string) string {
	if strings.Contains(user, ":") {
		return "invalid username: " + user
	}
	return user + ":" + s.bcrypt(password)
}

// encryptAES produces the format that Sprig's decryptAES reads: an IV, then AES-256 in CBC mode with PKCS #7 padding.
func (s *seededFuncs) encryptAES(password, text string) (string, error) {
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
	iv, data := s.randomBytes(aes.BlockSize), append([]byte(text), bytes.Repeat([]byte{byte(padding)}, padding)...)
	cipher.NewCBCEncrypter(block, iv).CryptBlocks(data, data)
	return base64.StdEncoding.EncodeToString(append(iv, data...)), nil
}
