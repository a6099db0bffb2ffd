package secrets

import (
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/yamltext"
)

var (
	plainWord = regexp.MustCompile(`^[A-Za-z][a-z]*$`)
	// opaqueLine is a line of a key or a certificate.
	opaqueLine = regexp.MustCompile(`(?m)^\s*(\S{11,}[^\s:])\s*$`)
	// assignment is a key and its value in a configuration file or a connection string.
	assignment = regexp.MustCompile(`([\w.-]+)["']?[ \t]*[:=][ \t]*("(?:[^"\\]|\\.)*"|'[^']*'|[^\s;]+)`)
)

// Collector gathers the values that a [Masker] hides. The zero value is ready to use.
type Collector struct {
	values, names []string
	inputs        []input
	// valuesEntries has the target path of each text that [Collector.AddValuesEntry] was given.
	valuesEntries map[string]string
}

// input is one of the values that an app gives to a chart or a plugin.
type input struct {
	path, value string
	// traced is true if the Secrets that were rendered from the value are known.
	traced bool
}

// AddName notes the name of an object. A value that is also a name is no secret.
func (c *Collector) AddName(name string) { c.names = append(c.names, name) }

// AddEntry notes an entry of a stored Secret.
func (c *Collector) AddEntry(entry Entry) {
	if entry.Setting {
		return
	}
	c.values = append(c.values, string(entry.Value))
	// A HelmRelease takes values from such an entry, and a chart can put any one of them anywhere.
	var values map[string]any
	if strings.Contains(entry.Key, "values") && yamltext.Check(entry.Value) == nil && yaml.Unmarshal(entry.Value, &values) == nil {
		rewriteScalars("", values, func(path string, scalar any) any {
			if text, isText := scalar.(string); isText && !isTrivial(text) && !IsOrdinaryKey(path) {
				c.values = append(c.values, text)
			}
			return scalar
		})
	}
}

// AddManifest notes a rendered object's name and, if it is a Secret, its values. The Secret may be malformed.
func (c *Collector) AddManifest(manifest *unstructured.Unstructured) {
	c.names = append(c.names, manifest.GetName(), manifest.GetNamespace())
	if !strings.EqualFold(manifest.GetKind(), "Secret") {
		return
	}
	for field, content := range manifest.Object {
		if IsPublicField(field) || field == "spec" && manifest.GetAPIVersion() != "v1" {
			continue
		}
		rewriteScalars("", content, func(key string, scalar any) any {
			text := textOf(scalar)
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && field == "data" {
				text = string(decoded)
			}
			c.AddEntry(Entry{Key: key, Value: []byte(text), Setting: isOfArgoCD(manifest) && IsSetting(key)})
			return scalar
		})
	}
}

// IsPublicField reports whether a top-level field of a Secret may be shown.
func IsPublicField(field string) bool {
	return slices.Contains([]string{"apiVersion", "kind", "metadata", "type", "immutable"}, field)
}

// AddInputs notes the Helm values, Helm parameters, plugin variables and substitutions in an app's spec. If traced is
// true, the collector is also given the Secrets that the spec renders to, so a value that is in none of them can be shown.
func (c *Collector) AddInputs(spec any, traced bool) {
	add := func(path string, scalar any) any {
		c.inputs = append(c.inputs, input{path, strings.TrimSpace(textOf(scalar)), traced})
		return scalar
	}
	rewriter{ofFlux: true, input: add, other: func(_ string, scalar any) any { return scalar }, valuesText: func(text string) string {
		var parsed any
		if yaml.Unmarshal([]byte(text), &parsed) == nil {
			rewriteScalars("", parsed, add)
		}
		return rewriteLines(text, func(path, piece string) string {
			add(path, unquote(piece))
			return piece
		})
	}}.rewrite("spec", spec)
}

// AddValuesEntry is like [Collector.AddInputs], for the text of a ConfigMap's entry. That is the one Helm value at
// targetPath, or else a values file.
func (c *Collector) AddValuesEntry(text, targetPath string, traced bool) {
	if c.valuesEntries == nil {
		c.valuesEntries = map[string]string{}
	}
	if c.valuesEntries[text] = targetPath; targetPath == "" {
		c.AddInputs(map[string]any{"helm": map[string]any{"values": text}}, traced)
	} else {
		c.inputs = append(c.inputs, input{listIndex.ReplaceAllString(targetPath, ""), strings.TrimSpace(text), traced})
	}
}

// SameInputs reports whether two versions of an app give the same values to their charts and plugins.
func SameInputs(a, b apiserver.Object) bool {
	inputsOf := func(object apiserver.Object) map[input]bool {
		var c Collector
		if app, ok := object.(*unstructured.Unstructured); ok {
			c.AddInputs(app.Object["spec"], false)
		}
		set := map[input]bool{}
		for _, in := range c.inputs {
			set[in] = true
		}
		return set
	}
	return maps.Equal(inputsOf(a), inputsOf(b))
}

// AddLiveApp notes the inputs of an app in a cluster. Only what has been synced has left its Secrets there.
func (c *Collector) AddLiveApp(object apiserver.Object) {
	app, ok := object.(*unstructured.Unstructured)
	if !ok {
		return
	}
	c.AddName(app.GetName())
	status, _ := app.Object["status"].(map[string]any)
	if isOfFlux(app.GetAPIVersion()) {
		c.AddInputs(app.Object["spec"], isReadyAt(status, app.GetGeneration()))
		return
	}
	c.AddInputs(app.Object["spec"], false)
	c.AddInputs(status["history"], true)
	sync, _ := status["sync"].(map[string]any)
	c.AddInputs(sync["comparedTo"], sync["status"] == "Synced")
}

// isReadyAt reports whether a status has a true Ready condition for a generation.
func isReadyAt(status map[string]any, generation int64) bool {
	conditions, _ := status["conditions"].([]any)
	return slices.ContainsFunc(conditions, func(item any) bool {
		c, _ := item.(map[string]any)
		return c["type"] == "Ready" && c["status"] == "True" && c["observedGeneration"] == generation
	})
}

// Masker returns a masker for all that has been collected.
func (c *Collector) Masker() *Masker {
	m := &Masker{values: map[string]bool{}, public: map[string]bool{}, secretPaths: map[string]bool{}, valuesEntries: maps.Clone(c.valuesEntries)}
	var encoded []string
	for _, value := range c.values {
		m.values[strings.TrimSpace(value)] = true
		encoded = append(encoded, base64.StdEncoding.EncodeToString([]byte(value)))
		for _, part := range partsOf(value) {
			m.values[part] = true
		}
	}
	// A chart may build a Secret's value, such as a connection string, around one of its inputs.
	all, inSecret := normalize(strings.Join(slices.Concat(c.values, encoded), "\ufffc")).text, map[string]bool{}
	for _, in := range c.inputs {
		if isTrivial(in.value) || IsOrdinaryKey(in.path) {
			continue
		}
		if _, known := inSecret[in.value]; !known {
			inSecret[in.value] = slices.ContainsFunc(encodings(in.value), func(form string) bool {
				part := normalize(form).text
				return form != "" && m.values[strings.TrimSpace(form)] || len(part) >= MinPartLength && strings.Contains(all, part)
			})
		}
		if inSecret[in.value] && in.path != "" {
			m.secretPaths[in.path] = true
		}
	}
	var untraced []string
	for _, in := range c.inputs {
		switch {
		case isTrivial(in.value) || isTemplate(in.value):
		case isCredentialKey(in.path) || m.secretPaths[in.path] || inSecret[in.value] && in.path == "":
			if plainWord.MatchString(in.value) {
				untraced = append(untraced, in.value) // it is too likely to have another meaning elsewhere
			} else {
				m.values[in.value] = true
			}
		case in.traced || IsOrdinaryKey(in.path):
			m.public[in.value] = true
		default:
			untraced = append(untraced, in.value)
		}
	}
	names := "\x00" + strings.Join(c.names, "\x00") + "\x00"
	isName := func(value string) bool {
		return strings.Contains(names, "\x00"+value+"\x00") || plainWord.MatchString(value) && strings.Contains(names, value)
	}
	values := slices.DeleteFunc(slices.Collect(maps.Keys(m.values)), isName)
	untraced = slices.DeleteFunc(untraced, func(value string) bool { return m.public[value] || isName(value) })
	m.known, m.untraced = newMatcher(values), newMatcher(untraced)
	m.short = slices.DeleteFunc(values, func(value string) bool { return len(value) < 2 || len(normalize(value).text) >= MinDistinctive })
	slices.SortFunc(m.short, func(a, b string) int { return strings.Compare(b, a) }) // a value comes before its prefixes
	return m
}

// partsOf returns the credentials inside a larger value, such as a URL, a configuration file or a private key.
func partsOf(value string) (parts []string) {
	for _, match := range PasswordInURL.FindAllStringSubmatch(value, -1) {
		parts = append(parts, match[2])
	}
	for _, match := range assignment.FindAllStringSubmatch(value, -1) {
		if part := unquote(match[2]); isCredentialKey(match[1]) && !isTrivial(part) {
			parts = append(parts, part)
		}
	}
	for _, match := range opaqueLine.FindAllStringSubmatch(value, -1) {
		parts = append(parts, match[1])
	}
	return parts
}
