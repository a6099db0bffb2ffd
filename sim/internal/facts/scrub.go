package facts

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/sim/internal/secrets"
)

// This file removes credentials from the few places in which facts keep text that people were free to choose:
// policies, Argo CD's settings and projects, and labels.

// minOpaqueValue is the length from which a Secret's value counts as a credential whatever its key. A shorter one is
// often a word such as "postgres", which policies and labels have for reasons of their own.
const minOpaqueValue = 12

var (
	// login matches the user and the password of a URL, or a token in their place.
	login = regexp.MustCompile(`(?i)\b((?:https?://)[^/@\s"']+|[a-z][a-z0-9+.-]*://[^/@\s:"']*:[^/@\s"']+)@`)
	// credentialParameter matches a credential in a URL's query.
	credentialParameter = regexp.MustCompile(`(?i)([?&][\w-]*(?:token|password|secret|key|sig|signature|auth)=)[^&\s"']+`)
	privateKey          = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*PRIVATE KEY-----|$)`)
	bearerToken         = regexp.MustCompile(`\b(Bearer |Basic )[\w.~+/=-]*\d[\w.~+/=-]{6,}`)
	credentialKey       = regexp.MustCompile(`(?i)(authorization|credentials?|[_./-]secret|(api|access|private|license|secret)[_-]?key|client[_-]?secret)$`)
	// assignment matches a key and a quoted value in a script or an expression.
	assignment = regexp.MustCompile(`([\w.-]+)["']?\s*(?::=|[:=])\s*["']([^"'\s]{6,})["']`)
	// pattern matches a value that a policy compares with or computes, such as "?*" or "{{ request.object.token }}".
	pattern = regexp.MustCompile(`^([?*!]*|null|.*\{\{.*\}\}.*|\$\(.*\))$`)
)

// isCredential reports whether a value is a credential, going by its key.
func isCredential(key, value string) bool {
	key = strings.Trim(key[strings.Index(key, "(")+1:], ")") // Kyverno writes anchors like "+(password)"
	return (secrets.PasswordKey.MatchString(key) || credentialKey.MatchString(key)) && !secrets.Boolean.MatchString(value) && !pattern.MatchString(value)
}

// withoutLogins removes the credentials from the URLs in a text.
func withoutLogins(text string) string {
	text = login.ReplaceAllStringFunc(text, func(match string) string { return match[:strings.Index(match, "://")+len("://")] })
	return credentialParameter.ReplaceAllString(text, "${1}"+secrets.Hidden)
}

// scrubber hides what looks like a credential, and any value that one of the cluster's Secrets has.
type scrubber struct{ masker *secrets.Masker }

func (s scrubber) text(key, text string) string {
	if isCredential(key, text) {
		return secrets.Hidden
	}
	text = privateKey.ReplaceAllString(withoutLogins(text), secrets.Hidden)
	for _, match := range assignment.FindAllStringSubmatch(text, -1) {
		if isCredential(match[1], match[2]) {
			text = strings.ReplaceAll(text, match[2], secrets.Hidden)
		}
	}
	return s.masker.Text(bearerToken.ReplaceAllString(text, "${1}"+secrets.Hidden))
}

// labels drops the labels whose values would have to be hidden.
func (s scrubber) labels(labels map[string]string) map[string]string {
	kept := map[string]string{}
	for key, value := range labels {
		if s.masker.Text(value) == value {
			kept[key] = value
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return kept
}

// value scrubs the content of a field. It changes maps and lists in place.
func (s scrubber) value(key string, content any) any {
	switch content := content.(type) {
	case string:
		return s.text(key, content)
	case []any:
		for i, item := range content {
			content[i] = s.value(key, item)
		}
	case map[string]any:
		s.fields(content)
	}
	return content
}

func (s scrubber) fields(fields map[string]any) {
	if fields["kind"] == secretKind.Kind || fields["kind"] == configMapKind.Kind { // a policy generates or patches one
		for _, key := range []string{"data", "stringData", "binaryData"} {
			emptyValues(fields[key], false)
		}
	}
	// Gatekeeper's Assign has the key of its value at the end of a location, as in env[name:DB_PASSWORD].value.
	if location, ok := fields["location"].(string); ok {
		assign, _, _ := unstructured.NestedFieldNoCopy(fields, "parameters", "assign")
		if assigned, ok := assign.(map[string]any); ok && assigned["value"] != nil {
			assigned["value"] = s.value(strings.TrimRight(strings.TrimSuffix(location, ".value"), `]"'`), assigned["value"])
		}
	}
	for key, value := range fields {
		if key == "openAPIV3Schema" {
			trimSchema("", value)
			continue
		}
		name := key
		if key == "value" { // as in an environment variable, an HTTP header or a JSON patch
			for _, sibling := range []string{"path", "key", "name"} {
				if text, ok := fields[sibling].(string); ok {
					name = text
				}
			}
		}
		if key == "stringData" || key == "data" && fields["kind"] == nil {
			hideValues(value)
		}
		fields[key] = s.value(name, value)
	}
}

// emptyValues empties the values in the data of a Secret or a ConfigMap. Kyverno's generate rules have the whole
// object under "data", so the fields that say what the object is are kept.
func emptyValues(data any, nested bool) {
	entries, _ := data.(map[string]any)
	for key, value := range entries {
		switch _, isMap := value.(map[string]any); {
		case !nested && isMap && key == "metadata", !nested && (key == "kind" || key == "apiVersion" || key == "type") && hasData(entries):
		case isMap:
			emptyValues(value, true)
		default:
			entries[key] = ""
		}
	}
}

func hasData(object map[string]any) bool {
	return object["data"] != nil || object["stringData"] != nil || object["binaryData"] != nil
}

// hideValues hides the literal values in a field that is named as a Secret's data is, such as that of a patch.
func hideValues(data any) {
	entries, _ := data.(map[string]any)
	for key, value := range entries {
		if text, isText := value.(string); isText && !pattern.MatchString(text) {
			entries[key] = secrets.Hidden
		}
	}
}
