package jmespath

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/blang/semver/v4"
	library "github.com/kyverno/go-jmespath"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/wildcard"
	"github.com/gitopsim/gitopsim/internal/lru"
)

func (ev *evaluator) textFunctions() []library.FunctionEntry {
	const one, two, regexReplace = "string", "string string", "string string|number string|number"
	return []library.FunctionEntry{
		total("compare", two, func(a arguments) any { return float64(strings.Compare(a.text(0), a.text(1))) }),
		total("equal_fold", two, func(a arguments) any { return strings.EqualFold(a.text(0), a.text(1)) }),
		total("to_upper", one, func(a arguments) any { return strings.ToUpper(a.text(0)) }),
		total("to_lower", one, func(a arguments) any { return strings.ToLower(a.text(0)) }),
		total("trim", two, func(a arguments) any { return strings.Trim(a.text(0), a.text(1)) }),
		total("trim_prefix", two, func(a arguments) any { return strings.TrimPrefix(a.text(0), a.text(1)) }),
		total("truncate", "string number", truncate),
		total("split", two, ev.split),
		total("join", "string array[string]", ev.join),
		total("replace", "string string string number", func(a arguments) any { return ev.replace(a, int(a.number(3))) }),
		total("replace_all", "string string string", func(a arguments) any { return ev.replace(a, -1) }),
		total("path_canonicalize", one, func(a arguments) any { return path.Join(a.text(0)) }),
		total("pattern_match", "string string|number", ev.patternMatch),
		define("regex_match", "string string|number", ev.regexMatch),
		define("regex_replace_all", regexReplace, ev.regexReplace((*regexp.Regexp).ReplaceAllString)),
		define("regex_replace_all_literal", regexReplace, ev.regexReplace((*regexp.Regexp).ReplaceAllLiteralString)),
		define("random", one, ev.random),
		define("to_boolean", one, toBoolean),
		define("semver_compare", two, semverCompare),
		define("image_normalize", one, normalizeImage),
		define("is_external_url", one, ev.isExternalURL),
		total("base64_encode", one, func(a arguments) any { return base64.StdEncoding.EncodeToString([]byte(a.text(0))) }),
		define("base64_decode", one, base64Decode),
		total("md5", one, func(a arguments) any { return fmt.Sprintf("%x", md5.Sum([]byte(a.text(0)))) }),
		total("sha1", one, func(a arguments) any { return fmt.Sprintf("%x", sha1.Sum([]byte(a.text(0)))) }),
		total("sha256", one, func(a arguments) any { return fmt.Sprintf("%x", sha256.Sum256([]byte(a.text(0)))) }),
	}
}

func truncate(a arguments) any {
	characters := []rune(a.text(0))
	return string(characters[:int(min(max(a.number(1), 0), float64(len(characters))))])
}

func (ev *evaluator) split(a arguments) any {
	ev.Budget.Spend(strings.Count(a.text(0), a.text(1)))
	return List(strings.Split(a.text(0), a.text(1)))
}

// join replaces the library's function, in order to count the separators before they are written.
func (ev *evaluator) join(a arguments) any {
	items := arguments(a[1].([]any))
	ev.Budget.SpendBytes(len(items) * len(a.text(0)))
	texts := make([]string, len(items))
	for i := range items {
		texts[i] = items.text(i)
	}
	return strings.Join(texts, a.text(0))
}

func (ev *evaluator) replace(a arguments, times int) any {
	ev.Budget.SpendBytes(strings.Count(a.text(0), a.text(1)) * len(a.text(2)))
	return strings.Replace(a.text(0), a.text(1), a.text(2), times)
}

func (ev *evaluator) patternMatch(a arguments) any {
	ev.Budget.SpendBytes(wildcard.Cost(a.text(0), a.text(1)))
	return wildcard.Match(a.text(0), a.text(1))
}

var regexps = lru.New[string, *regexp.Regexp](256)

// regexFor compiles a call's first argument, and counts the work of matching its second.
func (ev *evaluator) regexFor(a arguments) (*regexp.Regexp, error) {
	ev.Budget.SpendBytes(len(a.text(0)) * (1 + len(a.text(1))))
	return regexps.Fill(a.text(0), func() (*regexp.Regexp, int, error) {
		compiled, err := regexp.Compile(a.text(0))
		return compiled, 1 + len(a.text(0))/256, err
	})
}

func (ev *evaluator) regexMatch(a arguments) (any, error) {
	compiled, err := ev.regexFor(a)
	return err == nil && compiled.MatchString(a.text(1)), err
}

func (ev *evaluator) regexReplace(replace func(*regexp.Regexp, string, string) string) func(arguments) (any, error) {
	return func(a arguments) (any, error) {
		compiled, err := ev.regexFor(a)
		if err != nil {
			return nil, err
		}
		ev.Budget.SpendBytes((1 + len(a.text(1))) * len(a.text(2)))
		return replace(compiled, a.text(1), a.text(2)), nil
	}
}

func toBoolean(a arguments) (any, error) {
	text := strings.ToLower(a.text(0))
	if text != "true" && text != "false" {
		return nil, fmt.Errorf("lowercase argument must be 'true' or 'false' (provided: '%s')", a.text(0))
	}
	return text == "true", nil
}

func semverCompare(a arguments) (any, error) {
	version, _ := semver.Parse(a.text(0)) // as in Kyverno, a version that does not parse is 0.0.0
	contains, err := semver.ParseRange(a.text(1))
	return err == nil && contains(version), err
}

func base64Decode(a arguments) (any, error) {
	decoded, err := base64.StdEncoding.DecodeString(a.text(0))
	return string(decoded), err
}

func normalizeImage(a arguments) (any, error) {
	image, err := ParseImage(a.text(0))
	return image["reference"], err
}

func (ev *evaluator) isExternalURL(a arguments) (any, error) {
	parsed, err := url.Parse(a.text(0))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	address, err := netip.ParseAddr(parsed.Hostname())
	if err != nil {
		ev.Budget.Stop("it calls is_external_url with a host name, which needs DNS")
	}
	return !address.IsLoopback() && !address.IsPrivate(), nil
}
