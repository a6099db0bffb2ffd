package secrets

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// Hidden stands in for a value, and Changed for one that differs from the value that it replaces.
const (
	Hidden  = "(hidden)"
	Changed = "(hidden, changed)"
)

// Masker hides the values that a [Collector] has gathered. Several goroutines may use it.
type Masker struct {
	// values has the values of Secrets, the credentials inside them, and the inputs that they are made from.
	values map[string]bool
	// known matches those values, apart from names and from the ones in short.
	known matcher
	short []string
	// untraced matches the inputs of charts that were not rendered, any of which may be meant for a Secret.
	untraced matcher
	// public has the inputs that are known to reach no Secret, and secretPaths the paths of those that reach one.
	public, secretPaths map[string]bool
	// valuesEntries has the texts of the ConfigMaps' entries that hold Helm values, each with its target path or "".
	valuesEntries map[string]string
}

func hidden(string) string { return Hidden }

// Text hides the known values in a text, and the input that an error in it repeats.
func (m *Masker) Text(text string) string { return HideQuotedInput(replace(text, hidden, m.known)) }

// RenderError is like Text, for a message that may also repeat the inputs of a chart that fails to render.
func (m *Masker) RenderError(text string) string {
	return HideQuotedInput(replace(text, hidden, m.known, m.untraced))
}

// AboutSecret is like Text, for a message about a Secret. It also hides the values that are too short to hide elsewhere.
func (m *Masker) AboutSecret(text string) string {
	pairs := []string{Hidden, Hidden}
	for _, value := range m.short {
		inJSON, _ := json.Marshal(value) // a string can always be encoded
		pairs = append(pairs, value, Hidden, unquote(string(inJSON)), Hidden)
	}
	return strings.NewReplacer(pairs...).Replace(m.Text(text))
}

// Message masks a text of unknown origin, such as an Event's message: as a RenderError if it reports one.
func (m *Masker) Message(text string) string {
	if isRenderError(text) {
		return m.RenderError(text)
	}
	return m.Text(text)
}

// renderErrors are the words with which the engines report that a chart or a build has failed.
var renderErrors = []string{"failed to generate manifest", "Helm install failed", "Helm upgrade failed", "post build failed"}

func isRenderError(text string) bool {
	return slices.ContainsFunc(renderErrors, func(words string) bool { return strings.Contains(text, words) })
}

// Manifests returns masked copies of two versions of an object, either of which may be nil. What is hidden in
// the second version says whether it has changed.
func (m *Masker) Manifests(before, after map[string]any) (maskedBefore, maskedAfter map[string]any) {
	type place struct{ path, value string }
	old := map[place]bool{}
	if before != nil {
		maskedBefore = m.content(textOf(before["apiVersion"]), "", before, false, func(path, value string) string {
			old[place{path, value}], old[place{path: path}] = true, true
			return Hidden
		}).(map[string]any)
	}
	if after != nil {
		maskedAfter = m.content(textOf(after["apiVersion"]), "", after, false, func(path, value string) string {
			if old[place{path: path}] && !old[place{path, value}] {
				return Changed
			}
			return Hidden
		}).(map[string]any)
	}
	return maskedBefore, maskedAfter
}

// content masks the JSON content at a path of an object in an API group. If hasMessages is true, its strings may be
// errors.
func (m *Masker) content(group, path string, content any, hasMessages bool, placeholder func(path, value string) string) any {
	other := func(path string, scalar any) any {
		text := textOf(scalar)
		// An ApplicationSet's generator gives inputs to the apps that it generates.
		ofGenerator := strings.HasPrefix(path, "spec.generators.")
		if (ofGenerator || m.values[strings.TrimSpace(text)]) && !isTrivial(text) && !isTemplate(text) && isCredentialKey(path) {
			return placeholder(path, text)
		}
		matchers := []matcher{m.known}
		if ofGenerator || hasMessages && isRenderError(text) {
			matchers = append(matchers, m.untraced)
		}
		masked := hideCredentialsInURLs(replace(text, func(found string) string { return placeholder(path, found) }, matchers...))
		if hasMessages {
			masked = HideQuotedInput(masked)
		}
		if masked == text {
			return scalar
		}
		return masked
	}
	input := func(path string, scalar any) any {
		if text := textOf(scalar); m.hidesInput(path, text) {
			return placeholder(path, text)
		}
		return other(path, scalar)
	}
	valuesText := func(text string) string {
		masked := rewriteLines(text, func(path, piece string) string {
			if m.hidesInput(path, unquote(piece)) || m.hidesFlowStyle(path, piece) {
				return placeholder(path, piece)
			}
			return piece
		})
		return other("", masked).(string)
	}
	field := func(path string, scalar any) any {
		text, _ := scalar.(string)
		switch targetPath, holdsValues := m.valuesEntries[text]; {
		case !holdsValues || !strings.HasPrefix(path, "data."):
			return other(path, scalar)
		case targetPath != "":
			return input(listIndex.ReplaceAllString(targetPath, ""), text)
		}
		return valuesText(text)
	}
	return rewriter{input: input, other: field, valuesText: valuesText, ofFlux: isOfFlux(group)}.rewrite(path, content)
}

// hidesInput reports whether a value that is given to a chart is, or may be, meant for a Secret.
func (m *Masker) hidesInput(path, value string) bool {
	value = strings.TrimSpace(value)
	switch {
	case isTrivial(value) || isTemplate(value):
		return false
	case isCredentialKey(path) || m.secretPaths[path]:
		return true
	case IsOrdinaryKey(path):
		return false
	}
	return m.values[value] || !m.public[value]
}

// hidesFlowStyle reports whether YAML such as {password: x} has an input to hide.
func (m *Masker) hidesFlowStyle(path, text string) (hides bool) {
	var parsed any
	if strings.IndexAny(text, "{[") == 0 && yaml.Unmarshal([]byte(text), &parsed) == nil {
		rewriteScalars(path, parsed, func(path string, scalar any) any {
			hides = hides || m.hidesInput(path, textOf(scalar))
			return scalar
		})
	}
	return hides
}

var (
	jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	// inputsKey is where inputs begin in JSON, which may itself be inside a string.
	inputsKey = regexp.MustCompile(`"(valuesObject|values|parameters|plugin|substitute)\\*":`)
	inputPath = regexp.MustCompile(`(^|\.)(helm\.(values|parameters)|plugin\.env)`)
)

// LogLine masks each string in a line of JSON.
func (m *Masker) LogLine(line string) string {
	return jsonString.ReplaceAllStringFunc(line, func(literal string) string {
		var text string
		if json.Unmarshal([]byte(literal), &text) != nil {
			return m.Message(literal)
		}
		if masked := m.Message(text); masked != text {
			return encode(masked)
		}
		return literal
	})
}

// Field masks the JSON that the journal has for the field at a path of an object in an API group. The JSON may have
// been cut short.
func (m *Masker) Field(group, path, value string) string {
	path = listIndex.ReplaceAllString(path, "")
	decoder := json.NewDecoder(strings.NewReader(value))
	decoder.UseNumber()
	var content any
	if !strings.HasSuffix(value, ellipsis) && !strings.Contains(path, "last-applied-configuration") && decoder.Decode(&content) == nil {
		isMessage := strings.HasPrefix(path, "status")
		masked := encode(m.content(group, path, content, isMessage, func(string, string) string { return Hidden }))
		if masked == encode(content) {
			return value // with its keys in their own order
		}
		return masked
	}
	// Inputs that cannot be parsed cannot be told apart, so the value ends where they begin.
	if value != "" && (inputPath.MatchString(path) || isOfFlux(group) && fluxInputPath.MatchString(path)) {
		return value[:1] + ellipsis
	}
	if at := inputsKey.FindStringIndex(value); at != nil {
		value = value[:at[1]] + ellipsis
	}
	return m.Message(value)
}

func encode(content any) string {
	data, _ := json.Marshal(content) // it came from JSON
	return string(data)
}
