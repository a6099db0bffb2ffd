package scenario

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gitopsim/gitopsim/sim/internal/secrets"
)

const shortSHA = 7

var (
	// credentialKey matches the key of a password, and keys such as secretKey, whose value may instead be a name.
	credentialKey = regexp.MustCompile(`(?i)(pass|passwd|password|passphrase|pwd|token|secret|.key|credentials?|auth)(\.txt)?$`)
	// nameKey matches a key whose value names something that the simulation looks up.
	nameKey = regexp.MustCompile(`^(apiVersion|kind|name|namespace|resource|app|cluster|project|server|repo|repoURL|path|chart|branch|targetRevision|image|type|\w+(Name|Policy))$`)

	plainKey     = regexp.MustCompile(`^[\w./-]+$`)
	numeric      = regexp.MustCompile(`^\d+(\.\d+)?$`)
	quantity     = regexp.MustCompile(`^[\d.]+([a-zµ]{1,2}|[A-Z]i?)?$`)
	sha          = regexp.MustCompile(`\b[0-9a-f]{7,40}\b`)
	base64Offset = regexp.MustCompile(`(base64 data at input byte )\d+`)
)

// secretFinder is the rewriter that collects what a secretHider needs to know. It changes nothing.
type secretFinder struct {
	entries []secrets.Entry
	// credentials are the values outside Secrets whose keys match credentialKey.
	credentials []secrets.Entry
	// names holds the keys and the names that the steps use.
	names map[string]bool
	// documentKeys holds the keys of Secrets whose values Flux parses.
	documentKeys map[string]bool
}

func (f *secretFinder) secret(key, value string, ofArgoCD bool) string {
	f.entries = append(f.entries, secrets.Entry{Key: key, Value: []byte(value), Setting: ofArgoCD && secrets.IsSetting(key)})
	return value
}

func (f *secretFinder) field(key, value string) string {
	f.noteDocumentKey(key, value)
	if plainKey.MatchString(key) {
		f.names[key] = true
	}
	if nameKey.MatchString(key) {
		f.names[secrets.PasswordInURL.ReplaceAllString(value, "$1@")] = true
	} else if credentialKey.MatchString(key) {
		f.credentials = append(f.credentials, secrets.Entry{Key: key, Value: []byte(value)})
	}
	return value
}

func (f *secretFinder) variable(key, value string) string { return f.field(key, value) }

func (f *secretFinder) text(text string) string { return text }

func (f *secretFinder) message(text string) string { return text }

// keyValue is an entry of a Secret, without the white space around its value.
type keyValue struct{ key, value string }

// movedCommit holds a commit's real SHA, and the SHA that it has with placeholders.
type movedCommit struct{ from, to string }

// secretHider is the rewriter that writes placeholders. Equal values get equal placeholders and different values
// get different ones, so a replay sees the same drift and the same wrong passwords. Placeholders are numbered,
// because a hash would let a reader test guesses.
type secretHider struct {
	placeholders      map[string]string // by the value without the white space around it
	entries, settings map[keyValue]bool
	names             string
	documentKeys      map[string]bool
	// distinctive replaces the values that are hidden wherever they appear, and wildcards replaces values with "...".
	distinctive, wildcards *strings.Replacer
	commits                map[string]movedCommit // by the first shortSHA digits of the real SHA
}

func newSecretHider(found *secretFinder) *secretHider {
	h := &secretHider{
		placeholders: map[string]string{}, entries: map[keyValue]bool{}, settings: map[keyValue]bool{},
		names: strings.Join(slices.Sorted(maps.Keys(found.names)), "\x00"), commits: map[string]movedCommit{},
		documentKeys: found.documentKeys,
	}
	for _, entry := range found.entries {
		if entry.Setting {
			h.settings[keyValue{entry.Key, strings.TrimSpace(string(entry.Value))}] = true
		}
	}
	var values []string
	for _, entry := range slices.Concat(found.entries, found.entriesInDocuments()) {
		if pair := (keyValue{entry.Key, strings.TrimSpace(string(entry.Value))}); !h.settings[pair] {
			h.entries[pair], values = true, append(values, string(entry.Value))
		}
	}
	// A chart may build a Secret's value, such as a connection string, around a password from its values.
	all := strings.Join(values, "\x00")
	for _, credential := range found.credentials {
		if part := string(credential.Value); len(part) >= secrets.MinPartLength && strings.Contains(all, part) && h.isCredential(credential.Key, part) {
			values = append(values, part)
		}
	}
	h.buildReplacers(values)
	return h
}

func (h *secretHider) buildReplacers(values []string) {
	distinctive, wildcards := map[string]string{}, map[string]string{}
	for _, value := range values {
		placeholder, trimmed := h.placeholder(value), strings.TrimSpace(value)
		if placeholder == value {
			continue
		}
		if len(trimmed) >= secrets.MinDistinctive && !h.isOrdinary(trimmed) {
			distinctive[trimmed] = strings.TrimSpace(placeholder)
		}
		if encoded := toBase64(value); len(encoded) >= secrets.MinDistinctive {
			distinctive[encoded] = toBase64(placeholder)
		}
		asJSON, _ := json.Marshal(trimmed) // a string can always be encoded
		for _, form := range []string{trimmed, toBase64(value), unquoted(string(asJSON)), unquoted(strconv.Quote(trimmed))} {
			if len(form) >= secrets.MinPartLength && !strings.Contains(h.names, form) {
				wildcards[form] = "..."
			}
		}
	}
	h.distinctive, h.wildcards = longestFirst(distinctive), longestFirst(wildcards)
}

func longestFirst(replacements map[string]string) *strings.Replacer {
	var pairs []string
	byLength := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	for _, old := range slices.SortedFunc(maps.Keys(replacements), byLength) {
		pairs = append(pairs, old, replacements[old])
	}
	return strings.NewReplacer(pairs...)
}

func unquoted(quoted string) string { return quoted[1 : len(quoted)-1] }

func toBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// isOrdinary reports whether a value has other uses in the steps, which replacing it everywhere would break. The
// password "postgres" is also in the name of an image, and the value "5432" is also a Service's port.
func (h *secretHider) isOrdinary(value string) bool {
	return quantity.MatchString(value) || strings.Contains(h.names, value)
}

func (h *secretHider) isCredential(key, value string) bool {
	return secrets.PasswordKey.MatchString(key) || credentialKey.MatchString(key) && !strings.Contains(h.names, value)
}

// placeholder returns the text that stands in for a value. It keeps what validation can depend on: the white space
// around the value, and whether the value is empty, a boolean, a number or a JSON object.
func (h *secretHider) placeholder(value string) string {
	trimmed := strings.TrimSpace(value)
	if trimmed == "" || secrets.Boolean.MatchString(trimmed) {
		return value
	}
	if h.placeholders[trimmed] == "" {
		switch n := len(h.placeholders) + 1; {
		case numeric.MatchString(trimmed):
			h.placeholders[trimmed] = strconv.Itoa(900_000 + n)
		case trimmed[0] == '{' && json.Valid([]byte(trimmed)):
			h.placeholders[trimmed] = fmt.Sprintf(`{"redacted":%d}`, n)
		default:
			h.placeholders[trimmed] = fmt.Sprintf("redacted-%d", n)
		}
	}
	return strings.Replace(value, trimmed, h.placeholders[trimmed], 1)
}

func (h *secretHider) secret(key, value string, _ bool) string {
	if h.settings[keyValue{key, strings.TrimSpace(value)}] {
		return h.hidePasswordsInURLs(value)
	}
	if root, ok := parseDocument(h.documentKeys, key, value); ok {
		return h.hideInDocument(root)
	}
	return h.placeholder(value)
}

func (h *secretHider) field(key, value string) string {
	trimmed := strings.TrimSpace(value)
	if h.placeholders[trimmed] != "" && (h.isCredential(key, trimmed) || len(trimmed) >= secrets.MinDistinctive && !h.isOrdinary(trimmed)) {
		return h.placeholder(value)
	}
	return value
}

func (h *secretHider) variable(key, value string) string {
	if h.entries[keyValue{key, strings.TrimSpace(value)}] {
		return h.placeholder(value)
	}
	return h.field(key, value)
}

func (h *secretHider) text(text string) string {
	return h.replaceSHAs(h.distinctive.Replace(h.hidePasswordsInURLs(text)))
}

// message writes wildcards instead of placeholders, because an error may quote a value in any encoding.
func (h *secretHider) message(text string) string {
	text = secrets.PasswordInURL.ReplaceAllString(h.wildcards.Replace(text), "$1...@")
	return h.replaceSHAs(base64Offset.ReplaceAllString(text, "$1..."))
}

func (h *secretHider) hidePasswordsInURLs(text string) string {
	return secrets.PasswordInURL.ReplaceAllStringFunc(text, func(match string) string {
		parts := secrets.PasswordInURL.FindStringSubmatch(match)
		return parts[1] + h.placeholder(parts[2]) + "@"
	})
}

func (h *secretHider) replaceSHAs(text string) string {
	if len(h.commits) == 0 {
		return text
	}
	return sha.ReplaceAllStringFunc(text, func(digits string) string {
		if commit := h.commits[digits[:shortSHA]]; strings.HasPrefix(commit.from, digits) {
			return commit.to[:len(digits)]
		}
		return digits
	})
}
