package helm

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/gitopsim/gitopsim/internal/yamltext"
)

// Values are those given on helm's command line. Each addition wins over the ones before.
type Values map[string]any

// Merge adds the YAML of a values file.
func (v *Values) Merge(name string, text []byte) error {
	if err := yamltext.Check(text); err != nil {
		return fmt.Errorf("failed to parse %s: %w", name, err)
	}
	parsed, err := loader.LoadValues(bytes.NewReader(text))
	if err != nil {
		return fmt.Errorf("failed to parse %s: %w", name, err)
	}
	*v = loader.MergeMaps(*v, parsed)
	return nil
}

// Set is --set, which guesses at the value's type.
func (v Values) Set(name, value string) error {
	return flagError("--set", strvals.ParseInto(name+"="+escapeCommas(value), v))
}

// SetString is --set-string.
func (v Values) SetString(name, value string) error {
	return flagError("--set-string", strvals.ParseIntoString(name+"="+escapeCommas(value), v))
}

// SetFile is --set-file, given the file's content.
func (v Values) SetFile(name string, content []byte) error {
	read := func([]rune) (any, error) { return string(content), nil }
	return flagError("--set-file", strvals.ParseIntoFile(name+"=file", v, read))
}

func flagError(flag string, err error) error {
	if err != nil {
		return fmt.Errorf("failed parsing %s data: %w", flag, err)
	}
	return nil
}

var comma = regexp.MustCompile(`\\?,`)

// escapeCommas keeps a comma from starting another assignment, except in a {list}.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return comma.ReplaceAllLiteralString(value, `\,`)
}
