package schemas

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Location is one catalogue: a folder of the checkout or a URL. It may also be a template for the files' names, as
// kubeconform's -schema-location takes.
type Location string

const defaultLayout = "{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json"

var placeholder = regexp.MustCompile(`\{\{\s*\.?(.*?)\s*\}\}`)

// IsURL reports whether the catalogue has to be downloaded.
func (l Location) IsURL() bool { return strings.Contains(string(l), "://") }

// Prefix returns the folder or the URL that all of the catalogue's files are below.
func (l Location) Prefix() string {
	fixed, _, isTemplate := strings.Cut(string(l), "{{")
	if isTemplate {
		fixed = fixed[:strings.LastIndex(fixed, "/")+1]
	}
	if l.IsURL() {
		return fixed
	}
	return path.Clean(fixed)
}

// Check refuses a location that leads out of the checkout, or that has a placeholder which is not supported.
func (l Location) Check() error {
	values := placeholdersOf(schema.GroupVersionKind{})
	for _, match := range placeholder.FindAllStringSubmatch(string(l), -1) {
		if _, known := values[match[1]]; !known {
			return fmt.Errorf("%s is not supported; use {{.Group}}, {{.ResourceKind}}, {{.ResourceAPIVersion}} or {{.KindSuffix}}", match[0])
		}
	}
	if !l.IsURL() {
		if l == "" || !fs.ValidPath(path.Clean(string(l))) {
			return fmt.Errorf("%q is neither a folder inside the checkout nor a URL", string(l))
		}
		return nil
	}
	if address, err := url.Parse(l.Prefix()); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return errors.New("a URL must begin with https:// or http://, and name its host")
	}
	return nil
}

func placeholdersOf(kind schema.GroupVersionKind) map[string]string {
	firstWord, _, _ := strings.Cut(kind.Group, ".")
	return map[string]string{
		"Group": kind.Group, "ResourceKind": strings.ToLower(kind.Kind), "ResourceAPIVersion": kind.Version,
		"KindSuffix": "-" + firstWord + "-" + kind.Version,
	}
}

// fileOf returns the path or the URL of a kind's schema.
func (l Location) fileOf(kind schema.GroupVersionKind) string {
	template, values := string(l), placeholdersOf(kind)
	if !placeholder.MatchString(template) {
		template = strings.TrimSuffix(template, "/") + "/" + defaultLayout
	}
	name := placeholder.ReplaceAllStringFunc(template, func(text string) string { return values[placeholder.FindStringSubmatch(text)[1]] })
	if l.IsURL() {
		return name
	}
	return path.Clean(name)
}
