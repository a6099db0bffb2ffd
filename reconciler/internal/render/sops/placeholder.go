package sops

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// ciphertext matches an encrypted value, and captures its data.
var ciphertext = regexp.MustCompile(`^ENC\[AES256_GCM,data:([^,\]]*).*\]$`)

func containsCiphertext(value any) bool {
	switch value := value.(type) {
	case string:
		return ciphertext.MatchString(value)
	case []any:
		return slices.ContainsFunc(value, containsCiphertext)
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), containsCiphertext)
	}
	return false
}

// plaintextLength returns the length of an encrypted string, which encryption does not hide. It returns -1 for
// anything else.
func plaintextLength(value any) int {
	text, _ := value.(string)
	match := ciphertext.FindStringSubmatch(text)
	if match == nil {
		return -1
	}
	return base64.RawStdEncoding.DecodedLen(len(strings.TrimRight(match[1], "=")))
}

// placeholder returns a text that is also a valid name and a valid label value.
func placeholder(ciphertext string) string {
	sum := sha256.Sum256([]byte(ciphertext))
	return fmt.Sprintf("placeholder-%x", sum[:6])
}

var placeholderText = regexp.MustCompile(`\bplaceholder-[0-9a-f]{12}\b`)

// HasPlaceholder reports whether a text has a placeholder in it, so that what it really says is unknown.
func HasPlaceholder(text string) bool { return placeholderText.MatchString(text) }

// Placeholders returns the content of a Secret, in which each encrypted value is replaced with one that is valid for
// the Secret's type.
func Placeholders(secretType string, values map[string]Value) map[string]string {
	texts := make(map[string]string, len(values))
	for key, value := range values {
		switch {
		case !value.Encrypted:
			texts[key] = value.Text
		case key == corev1.DockerConfigJsonKey:
			texts[key] = fmt.Sprintf(`{"auths":{"%s.invalid":{}}}`, placeholder(value.Text))
		case key == corev1.DockerConfigKey:
			texts[key] = fmt.Sprintf(`{"%s.invalid":{}}`, placeholder(value.Text))
		default:
			texts[key] = placeholder(value.Text)
		}
	}
	certificate, key := values[corev1.TLSCertKey], values[corev1.TLSPrivateKeyKey]
	if secretType == string(corev1.SecretTypeTLS) {
		certificatePEM, keyPEM := keyPair(certificate.Text, key.Text)
		if certificate.Encrypted {
			texts[corev1.TLSCertKey] = certificatePEM
		}
		if key.Encrypted {
			texts[corev1.TLSPrivateKeyKey] = keyPEM
		}
	}
	return texts
}

// keyPair derives a self-signed certificate and its private key from their ciphertexts.
func keyPair(certificateText, keyText string) (certificatePEM, keyPEM string) {
	seed := sha256.Sum256([]byte(keyText))
	key := ed25519.NewKeyFromSeed(seed[:])
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: placeholder(certificateText)},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC),
	}
	// Neither call can fail for an Ed25519 key, whose signatures need no randomness.
	certificate, _ := x509.CreateCertificate(nil, template, template, key.Public(), key)
	encodedKey, _ := x509.MarshalPKCS8PrivateKey(key)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey}))
}
