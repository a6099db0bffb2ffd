package helm

import (
	"bytes"
	"fmt"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/gitopsim/gitopsim/internal/yamltext"
)

// Values are the values given on helm's command line. Each addition overrides the earlier ones.
type Values map[string]any

// Merge merges in the YAML of a values file. The name is used in error messages.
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

// Set applies --set name=value, which infers the value's type. An unescaped comma starts another assignment.
func (v Values) Set(name, value string) error {
	return flagError("--set", strvals.ParseInto(name+"="+value, v))
}

// SetString applies --set-string name=value.
func (v Values) SetString(name, value string) error {
	return flagError("--set-string", strvals.ParseIntoString(name+"="+value, v))
}

// SetFile applies --set-file, given the file's content.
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
