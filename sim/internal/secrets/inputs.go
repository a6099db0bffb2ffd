package secrets

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	// credentialKey adds to PasswordKey. It leaves out keys such as existingSecret, whose value is a name.
	credentialKey = regexp.MustCompile(`(?i)((api|access|private|license|encryption|signing)[_-]?key|client[_-]?secret)$`)
	// ordinaryKey matches a Helm value's path if charts use it for something other than a credential.
	ordinaryKey = regexp.MustCompile(`(^|\.)(image|tag|digest|registry|repository|version|replicas|replicaCount|port|cpu|memory|size|storage|storageClass|className|type|kind|name|namespace|host|hosts|hostname|pullPolicy|existingSecret|secretName)$`)
	template    = regexp.MustCompile(`^[\w./:-]*(\{\{[^{}]*\}\}[\w./:-]*)+$`)
	// yamlLine splits a line into its indentation with any dashes, its key with the colon, and the rest.
	yamlLine    = regexp.MustCompile(`^(\s*(?:- +)*)(["']?[\w./-]+["']?:(?:\s+|$))?(.*?)\s*$`)
	blockHeader = regexp.MustCompile(`^[|>][+\d-]*$`)
)

func isCredentialKey(path string) bool {
	return PasswordKey.MatchString(path) || credentialKey.MatchString(path)
}

// IsOrdinaryKey reports whether charts use the value at a path for something other than a credential.
func IsOrdinaryKey(path string) bool { return ordinaryKey.MatchString(path) }

// isTrivial reports whether a value says too little to be a credential.
func isTrivial(value string) bool {
	return len(value) < 2 || Boolean.MatchString(value) || value == "null" || value == "{}" || value == "[]"
}

// isTemplate reports whether a value only refers to an ApplicationSet's parameters.
func isTemplate(value string) bool { return template.MatchString(value) }

func unquote(text string) string {
	if len(text) >= 2 && (text[0] == '"' || text[0] == '\'') && text[len(text)-1] == text[0] {
		return text[1 : len(text)-1]
	}
	return text
}

// textOf returns a scalar as it is written in YAML, without quotes.
func textOf(scalar any) string {
	if number, ok := scalar.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(scalar)
}

func join(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }

// rewriteScalars returns a copy of some JSON content with each scalar rewritten. Paths have no list indexes.
func rewriteScalars(path string, content any, rewrite func(path string, scalar any) any) any {
	switch content := content.(type) {
	case nil:
		return nil
	case map[string]any:
		fields := make(map[string]any, len(content))
		for key, value := range content {
			fields[key] = rewriteScalars(join(path, key), value, rewrite)
		}
		return fields
	case []any:
		items := make([]any, len(content))
		for i, item := range content {
			items[i] = rewriteScalars(path, item, rewrite)
		}
		return items
	}
	return rewrite(path, content)
}

// rewriter copies an object, and tells the inputs of a chart or a plugin from its other fields.
type rewriter struct {
	// input is given a value's path among the chart's values, and other is given a path in the object.
	input, other func(path string, scalar any) any
	valuesText   func(text string) string
	// ofFlux is true if the object may be a HelmRelease or a Kustomization.
	ofFlux bool
}

var (
	// The paths at which an app has inputs.
	valuesObjectPath = regexp.MustCompile(`(?:^|\.)helm\.valuesObject(?:\.(.*))?$`)
	valuesTextPath   = regexp.MustCompile(`(^|\.)helm\.values$`)
	parameterPath    = regexp.MustCompile(`(^|\.)(helm\.parameters|plugin\.env)\.value$`)
	fluxInputPath    = regexp.MustCompile(`^spec\.(?:values|postBuild\.substitute)(?:\.(.*))?$`)
	listIndex        = regexp.MustCompile(`\[\d+\]`)
)

// isOfFlux reports whether an API group or an apiVersion is one of Flux's.
func isOfFlux(group string) bool { return strings.Contains(group, ".toolkit.fluxcd.io") }

func (r rewriter) rewrite(path string, content any) any {
	if r.ofFlux {
		if match := fluxInputPath.FindStringSubmatch(path); match != nil {
			return rewriteScalars(match[1], content, r.input)
		}
	}
	hasInputs := strings.Contains(path, "helm.") || strings.Contains(path, "plugin.")
	if hasInputs {
		if match := valuesObjectPath.FindStringSubmatch(path); match != nil {
			return rewriteScalars(match[1], content, r.input)
		}
		if valuesTextPath.MatchString(path) {
			if text, isText := content.(string); isText {
				return r.valuesText(text)
			}
			return rewriteScalars("", content, r.input)
		}
		if parameterPath.MatchString(path) { // a journal's field has a parameter's value without its name
			return rewriteScalars("", content, r.input)
		}
	}
	switch content := content.(type) {
	case nil:
		return nil
	case map[string]any:
		fields := make(map[string]any, len(content))
		for key, value := range content {
			name, isNamed := content["name"].(string)
			switch isNamed = isNamed && key == "value"; {
			case isNamed && parameterPath.MatchString(join(path, key)):
				fields[key] = rewriteScalars(listIndex.ReplaceAllString(name, ""), value, r.input)
			case isNamed:
				fields[key] = r.rewrite(join(path, name), value)
			default:
				fields[key] = r.rewrite(join(path, key), value)
			}
		}
		return fields
	case []any:
		items := make([]any, len(content))
		for i, item := range content {
			items[i] = r.rewrite(path, item)
		}
		return items
	}
	return r.other(path, content)
}

// rewriteLines rewrites what each line of some YAML has after its key. It goes by indentation alone, so that it
// keeps the layout, and works on text that does not parse. Each line of a multi-line value has that value's path.
func rewriteLines(text string, rewrite func(path, piece string) string) string {
	type level struct {
		indent   int
		path     string
		hasValue bool
	}
	open := []level{{indent: -1}}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		parts := yamlLine.FindStringSubmatch(line)
		if parts == nil || strings.TrimSpace(line) == "" {
			continue
		}
		lead, key, piece := parts[1], parts[2], parts[3]
		for open[len(open)-1].indent >= len(lead) {
			open = open[:len(open)-1]
		}
		parent := open[len(open)-1]
		if parent.hasValue {
			piece = strings.TrimSpace(line)
			lines[i] = line[:strings.Index(line, piece)] + rewrite(parent.path, piece)
			continue
		}
		path := parent.path
		if key != "" {
			path = join(path, strings.Trim(key, "\"': \t\r"))
			isAnchor := strings.HasPrefix(piece, "&") && !strings.Contains(piece, " ")
			open = append(open, level{len(lead), path, piece != "" && piece[0] != '#' && !isAnchor})
		}
		if piece != "" && !blockHeader.MatchString(piece) {
			lines[i] = lead + key + rewrite(path, piece)
		}
	}
	return strings.Join(lines, "\n")
}
