// Package config reads .gitopsim.yaml.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/sim/internal/check/schemas"
)

// FileName is the file's name, in the folder that is checked or at the repository's root.
const FileName = ".gitopsim.yaml"

// ThisCheckout is the value in Repositories that says that a URL is the checkout's own.
const ThisCheckout = "."

// Config is the whole file. The zero value is what applies without one.
type Config struct {
	Roots []Root `yaml:"roots"`
	// Repositories maps a URL to [ThisCheckout], or the beginning of URLs to that of a mirror.
	Repositories map[string]string `yaml:"repositories"`
	// Branches follow the change, whatever git knows of them.
	Branches   []string  `yaml:"branches"`
	AllowHosts []string  `yaml:"allowHosts"`
	Clusters   []Cluster `yaml:"clusters"`
	Assume     Assume    `yaml:"assume"`
	Facts      Facts     `yaml:"facts"`
	// Schemas has the catalogues in which the schemas of custom resources are looked for, in order.
	Schemas []schemas.Location `yaml:"schemas"`
	// These are the specs of PodBehaviors, OperatorStandIns, WebhookStandIns and GeneratorAnswers.
	Behaviors []Spec `yaml:"behaviors"`
	Operators []Spec `yaml:"operators"`
	Webhooks  []Spec `yaml:"webhooks"`
	Answers   []Spec `yaml:"answers"`

	// Protect has more kinds whose deletion fails the run, written like "example.com/Ledger".
	Protect []string     `yaml:"protect"`
	Accept  []Acceptance `yaml:"accept"`
}

// Root is a file, a folder, a kustomization or a chart that a person applies by hand.
type Root struct {
	Path string `yaml:"path"`
	// Namespace is for the objects that name none.
	Namespace  string   `yaml:"namespace"`
	ValueFiles []string `yaml:"valueFiles"`
	Values     Spec     `yaml:"values"`
}

// Cluster is one that is registered with Argo CD outside git.
type Cluster struct {
	Name        string            `yaml:"name"`
	Server      string            `yaml:"server"`
	Labels      map[string]string `yaml:"labels"`
	Annotations map[string]string `yaml:"annotations"`
}

// Assume lists what every cluster has, although it is not in git.
type Assume struct {
	// CRDs are like "cert-manager.io/v1/Certificate".
	CRDs       []string `yaml:"crds"`
	Namespaces []string `yaml:"namespaces"`
	Projects   []string `yaml:"projects"`
	// Objects are like "ServiceAccount shop/deployer".
	Objects []string `yaml:"objects"`
	// Nodes has the labels of each pool of nodes, and how many each has of a device such as nvidia.com/gpu.
	Nodes []map[string]string `yaml:"nodes"`
}

// Spec is checked by the schema of the kind that it belongs to.
type Spec map[string]any

// Acceptance keeps findings from failing a run. App and Object are globs, and what is left out matches all.
type Acceptance struct {
	App    string `yaml:"app"`
	Rule   string `yaml:"rule"`
	Object string `yaml:"object"`
	Reason string `yaml:"reason"`
}

var (
	goType        = regexp.MustCompile(`field (\S+) not found in type \S+`)
	assumedObject = regexp.MustCompile(`^((ConfigMap|Secret|ServiceAccount|PersistentVolumeClaim) [^/ ]+/|(PersistentVolume|StorageClass|PriorityClass|RuntimeClass) )[^/ ]+$`)
	protectedKind = regexp.MustCompile(`^([a-z0-9.-]*/)?[A-Z]\w*$`)
)

// Parse reads and checks the file's text. An accept entry must name one of the given rules.
func Parse(text []byte, rules []string) (Config, error) {
	if err := yamltext.Check(text); err != nil {
		return Config{}, err
	}
	var config Config
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	for seen := false; ; {
		var document *Config
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return config, config.check(rules)
		case err != nil:
			return Config{}, errors.New(goType.ReplaceAllString(strings.TrimPrefix(err.Error(), "yaml: "), `unknown key "$1"`) + yamltext.Hint(text))
		case document != nil && seen:
			return Config{}, errors.New("it has several YAML documents; merge them into one")
		case document != nil:
			config, seen = *document, true
		}
	}
}

// UnmarshalYAML also takes a bare path. Its form keeps the decoder's refusal of unknown keys.
func (r *Root) UnmarshalYAML(decode func(any) error) error {
	if decode(&r.Path) == nil {
		return nil
	}
	type fields Root
	return decode((*fields)(r))
}

func (c Config) check(rules []string) error {
	var errs []error
	need := func(holds bool, format string, args ...any) {
		if !holds {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	for _, root := range c.Roots {
		need(root.Path != "" && fs.ValidPath(path.Clean(root.Path)), "roots: %q is not a path inside the checkout; write it like bootstrap/root.yaml", root.Path)
	}
	for _, from := range slices.Sorted(maps.Keys(c.Repositories)) {
		to, err := url.Parse(c.Repositories[from])
		need(c.Repositories[from] == ThisCheckout || err == nil && to.Host != "" && to.Scheme != "file",
			`repositories: %s must map to "." or to a mirror's URL; for another folder, use --repo URL=DIR`, from)
	}
	for _, key := range slices.Sorted(maps.Keys(c.Facts)) {
		need(c.Facts[key] != "" && fs.ValidPath(path.Clean(c.Facts[key])), "facts: %q is not a path inside the checkout; for another file, use --facts", c.Facts[key])
	}
	for _, location := range c.Schemas {
		if err := location.Check(); err != nil {
			errs = append(errs, fmt.Errorf("schemas: %w", err))
		}
	}
	for _, cluster := range c.Clusters {
		need(cluster.Name != "", "clusters: each needs a name")
	}
	for _, crd := range c.Assume.CRDs {
		kind := ParseKind(crd)
		need(strings.Contains(kind.Group, ".") && kind.Version != "" && kind.Kind != "", "assume.crds: write %q like cert-manager.io/v1/Certificate", crd)
	}
	for _, object := range c.Assume.Objects {
		need(assumedObject.MatchString(object), `assume.objects: %q must be a ConfigMap, Secret, ServiceAccount, claim, volume or class, written like "ConfigMap shop/settings" or "StorageClass fast"`, object)
	}
	for _, kind := range c.Protect {
		need(protectedKind.MatchString(kind), "protect: write %q as GROUP/KIND, like example.com/Ledger, or as KIND alone for the core group", kind)
	}
	for i, a := range c.Accept {
		need(a.Reason != "", "accept: entry %d needs a reason", i+1)
		need(a.App != "" || a.Rule != "" || a.Object != "", "accept: entry %d needs an app, a rule or an object", i+1)
		need(a.Rule == "" || slices.Contains(rules, a.Rule), "accept: there is no rule %q; use one of %s", a.Rule, strings.Join(rules, ", "))
		for _, pattern := range []string{a.App, a.Object} {
			_, err := glob.Compile(pattern)
			need(err == nil, "accept: %q is not a glob", pattern)
		}
	}
	return errors.Join(errs...)
}

// ParseKind reads "cert-manager.io/v1/Certificate". What it cannot read gives the zero value.
func ParseKind(text string) schema.GroupVersionKind {
	if parts := strings.Split(text, "/"); len(parts) == 3 {
		return schema.GroupVersionKind{Group: parts[0], Version: parts[1], Kind: parts[2]}
	}
	return schema.GroupVersionKind{}
}

// Accepts returns the reason for which a finding is accepted, or "".
func (c Config) Accepts(app, rule, object string) string {
	matches := func(pattern, text string) bool {
		compiled, err := glob.Compile(pattern)
		return pattern == "" || err == nil && compiled.Match(text)
	}
	for _, a := range c.Accept {
		if (a.Rule == "" || a.Rule == rule) && matches(a.App, app) && matches(a.Object, object) {
			return a.Reason
		}
	}
	return ""
}

// Protects reports whether a kind is listed under protect.
func (c Config) Protects(kind schema.GroupKind) bool {
	return slices.Contains(c.Protect, kind.Group+"/"+kind.Kind) || kind.Group == "" && slices.Contains(c.Protect, kind.Kind)
}

// SameRehearsal reports whether two configurations differ only in how the findings are judged.
func (c Config) SameRehearsal(other Config) bool {
	c.Accept, c.Protect, other.Accept, other.Protect = nil, nil, nil, nil
	return reflect.DeepEqual(c, other)
}
