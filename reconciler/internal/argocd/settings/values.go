package settings

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/internal/yamltext"
)

// longestDuration limits configured durations, so that sums of timers cannot overflow.
const longestDuration = 10 * 365 * 24 * time.Hour

// A valueParser parses a key's value and stores it in a field. If the value is invalid, the field is
// unchanged.
type valueParser func(value string) error

func stringValue(field *string) valueParser {
	return func(value string) error {
		*field = value
		return nil
	}
}

// unlessEmpty wraps a parser so that an empty value keeps the default.
func unlessEmpty(read valueParser) valueParser {
	return func(value string) error {
		if value = strings.TrimSpace(value); value == "" {
			return nil
		}
		return read(value)
	}
}

func parsedValue[T any](field *T, expected string, parse func(string) (T, bool)) valueParser {
	return unlessEmpty(func(value string) error {
		result, ok := parse(value)
		if !ok {
			return fmt.Errorf("%q is not %s, so the default applies", value, expected)
		}
		*field = result
		return nil
	})
}

func boolValue(field *bool) valueParser {
	return parsedValue(field, "true or false", func(value string) (bool, bool) {
		result, err := strconv.ParseBool(value)
		return result, err == nil
	})
}

// onlyIfTrue parses a switch that Argo CD turns off for any value but "true", even for "True".
func onlyIfTrue(field *bool) valueParser {
	return func(value string) error {
		*field = value == "" || value == "true"
		if !*field && value != "false" {
			return fmt.Errorf(`%q counts as false, because it is not exactly "true"`, value)
		}
		return nil
	}
}

// unlessFalse parses a switch that Argo CD leaves on for any value but "false", even for "False".
func unlessFalse(field *bool) valueParser {
	return func(value string) error {
		*field = value != "false"
		if *field && value != "" && value != "true" {
			return fmt.Errorf(`%q counts as true, because it is not exactly "false"`, value)
		}
		return nil
	}
}

func countValue(field *int) valueParser {
	return parsedValue(field, "a whole number", func(value string) (int, bool) {
		result, err := strconv.Atoi(value)
		return result, err == nil && result >= 0
	})
}

func secondsValue(field *time.Duration) valueParser {
	return parsedValue(field, "a whole number of seconds", func(value string) (time.Duration, bool) {
		result, err := strconv.Atoi(value)
		return time.Duration(result) * time.Second, err == nil && result >= 0 && result <= int(longestDuration/time.Second)
	})
}

func durationValue(field *time.Duration) valueParser {
	return parsedValue(field, "a duration such as 90s or 3m", func(value string) (time.Duration, bool) {
		unit := time.Duration(1)
		if days, found := strings.CutSuffix(value, "d"); found {
			value, unit = days+"h", 24
		}
		result, err := time.ParseDuration(value)
		return result * unit, err == nil && result >= 0 && result <= longestDuration/unit
	})
}

func oneOf[T ~string](field *T, choices ...T) valueParser {
	return parsedValue(field, fmt.Sprintf("one of %v", choices), func(value string) (T, bool) {
		return T(value), slices.Contains(choices, T(value))
	})
}

// commaList parses a list such as "a, b, c".
func commaList[T ~[]string](field *T) valueParser {
	return func(value string) error {
		*field = nil
		for item := range strings.SplitSeq(value, ",") {
			if item = strings.TrimSpace(item); item != "" {
				*field = append(*field, item)
			}
		}
		return nil
	}
}

// unreadableError is the error for a value without which Argo CD cannot compare any Application.
type unreadableError struct{ error }

// yamlValue parses YAML. An unknown field is ignored, as in Argo CD, but it is also reported.
func yamlValue[T any](field *T) valueParser {
	return parsedYAML(field, func(err error) error {
		return fmt.Errorf("the value cannot be parsed, so the default applies: %w", err)
	})
}

// requiredYAML is like yamlValue, but a value that cannot be parsed gives an unreadableError that starts with prefix.
func requiredYAML[T any](field *T, prefix string) valueParser {
	return parsedYAML(field, func(err error) error { return unreadableError{fmt.Errorf("%s%w", prefix, err)} })
}

func parsedYAML[T any](field *T, describe func(error) error) valueParser {
	return func(value string) error {
		var lenient, strict T
		if err := yamltext.Unmarshal([]byte(value), &lenient); err != nil {
			return describe(err)
		}
		*field = lenient
		if err := yaml.UnmarshalStrict([]byte(value), &strict); err != nil {
			return fmt.Errorf("part of the value is ignored: %w", err)
		}
		return nil
	}
}
