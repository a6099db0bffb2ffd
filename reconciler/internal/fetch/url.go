package fetch

import (
	"net/url"
	"regexp"
)

var userInfo = regexp.MustCompile(`(?i)\b(https?://)[^/@\s]+@`)

// Redact removes user names, passwords and tokens from the HTTP URLs in a text.
func Redact(text string) string { return userInfo.ReplaceAllString(text, "$1") }

// IsHTTP reports whether an address is an http or https URL.
func IsHTTP(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https")
}
