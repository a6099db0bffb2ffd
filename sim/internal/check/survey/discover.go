package survey

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
)

var (
	appKind     = regexp.MustCompile(`\bkind["']?\s*:\s*["']?Application(Set)?["']?\s*($|[\s,}#])`)
	settingKind = regexp.MustCompile(`\bkind["']?\s*:\s*["']?(AppProject|PodBehavior|OperatorStandIn|WebhookStandIn|GeneratorAnswer)\b|` +
		`\bname["']?\s*:\s*["']?argocd-(cm|cmd-params-cm)\b|argocd\.argoproj\.io/secret-type`)
	// argoChart matches a dependency on Argo's chart of Argo CD, which has its settings, or on the one that makes Applications of its values.
	argoChart  = regexp.MustCompile(`\bname["']?\s*:\s*["']?(argo-cd|argocd-apps)["']?\s*($|[\s,}#])`)
	helmCharts = regexp.MustCompile(`(?m)^helmCharts:`)
	anyKind    = regexp.MustCompile(`(?m)(^|[{,]\s*)["']?apiVersion["']?\s*:`)
	// asideFolder matches where repositories keep manifests that nobody deploys.
	asideFolder = regexp.MustCompile(`^(tests|docs)/|(^|/)(testdata|node_modules|vendor|disabled|archived?|deprecated|\.github)/`)
)

// layout is what the names and the text of a revision's files say before anything is rendered.
type layout struct {
	files *checkout.Revision
	scope string
	// charts are folders. kustomizations has, by folder, the paths that each mentions.
	charts         []string
	kustomizations map[string][]string
	// These have files outside charts, apart from apps and settings, which also have the charts that hold any.
	apps, settings, manifests []string
}

func isKustomization(file string) bool {
	return slices.Contains([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}, path.Base(file))
}

func inflatesCharts(files *checkout.Revision) bool {
	return slices.ContainsFunc(files.Files(), func(name string) bool {
		if !isKustomization(name) {
			return false
		}
		text, _ := files.Read(name) // rendering reports the fault
		return helmCharts.Match(text)
	})
}

func within(file, folder string) bool {
	return folder == "." || file == folder || strings.HasPrefix(file, folder+"/")
}

func readLayout(files *checkout.Revision, scope string) (*layout, error) {
	l := &layout{files: files, scope: scope, kustomizations: map[string][]string{}}
	names := slices.DeleteFunc(files.Files(), func(name string) bool { return !within(name, scope) })
	for _, name := range names {
		if path.Base(name) == "Chart.yaml" {
			l.charts = append(l.charts, path.Dir(name))
		}
	}
	for _, name := range names {
		if !slices.Contains([]string{".yaml", ".yml", ".json", ".tpl"}, path.Ext(name)) && !isKustomization(name) {
			continue
		}
		text, err := files.Read(name)
		if err != nil {
			return nil, err
		}
		if decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text); err == nil {
			l.note(name, decoded)
		}
	}
	return l, nil
}

func (l *layout) note(name string, text []byte) {
	isApp := bytes.Contains(text, []byte("argoproj.io/v1alpha1")) && appKind.Match(text)
	switch chart := l.chartOf(name); {
	case chart != "":
		l.noteChart(chart, isApp, name == path.Join(chart, "Chart.yaml"), text)
	case isKustomization(name):
		var content any
		_ = yamltext.Unmarshal(text, &content) // rendering reports the fault
		l.kustomizations[path.Dir(name)] = l.mentions(path.Dir(name), content)
	case path.Ext(name) == ".tpl" || !bytes.Contains(text, []byte("apiVersion")) || bytes.Contains(text, []byte("kind: Scenario")):
	case isApp:
		l.apps = append(l.apps, name)
	case (bytes.Contains(text, []byte("argo")) || bytes.Contains(text, []byte("gitopsim"))) && settingKind.Match(text):
		l.settings = append(l.settings, name)
		fallthrough
	default:
		if len(l.apps) == 0 && (path.Ext(name) == ".json" || anyKind.Match(text)) {
			l.manifests = append(l.manifests, name)
		}
	}
}

func (l *layout) noteChart(chart string, isApp, isDescription bool, text []byte) {
	if isDescription && bytes.Contains(text, []byte("argo-helm")) {
		for _, dependency := range argoChart.FindAllSubmatch(text, -1) {
			if string(dependency[1]) == "argocd-apps" {
				isApp = true
			} else if !slices.Contains(l.settings, chart) {
				l.settings = append(l.settings, chart)
			}
		}
	}
	if isApp && !slices.Contains(l.apps, chart) {
		l.apps = append(l.apps, chart)
	}
}

// chartOf returns the outermost chart whose templates or subcharts hold a file, or "".
func (l *layout) chartOf(name string) string {
	for _, chart := range l.charts {
		if within(name, chart) && (within(name, path.Join(chart, "templates")) || within(name, path.Join(chart, "charts")) ||
			within(name, path.Join(chart, "crds")) || path.Dir(name) == chart && isChartFile(path.Base(name))) {
			return chart
		}
	}
	return ""
}

func isChartFile(name string) bool { return name == "Chart.yaml" || strings.HasPrefix(name, "values") }

// mentions returns the files and folders that a kustomization's lists and path fields name.
func (l *layout) mentions(dir string, content any) (paths []string) {
	switch value := content.(type) {
	case string:
		if name := path.Join(dir, value); name != dir && l.files.Has(name) {
			return []string{name}
		}
	case []any:
		for _, item := range value {
			paths = append(paths, l.mentions(dir, item)...)
		}
	case map[string]any:
		for _, key := range []string{"resources", "bases", "components", "patches", "patchesStrategicMerge", "path"} {
			paths = append(paths, l.mentions(dir, value[key])...)
		}
	}
	return paths
}

// outermost returns the kustomizations that no other uses, each with all that it reaches.
func (l *layout) outermost() (folders []string, reached map[string][]string) {
	used := map[string]bool{}
	for _, mentioned := range l.kustomizations {
		for _, name := range mentioned {
			used[name] = true
		}
	}
	reached = map[string][]string{}
	for _, folder := range slices.Sorted(maps.Keys(l.kustomizations)) {
		if used[folder] {
			continue
		}
		all, seen := []string{folder}, map[string]bool{folder: true}
		for i := 0; i < len(all); i++ {
			for _, name := range l.kustomizations[all[i]] {
				if !seen[name] {
					seen[name], all = true, append(all, name)
				}
			}
		}
		folders, reached[folder] = append(folders, folder), all
	}
	return folders, reached
}

// candidates returns all that could be applied by hand, of which some will turn out to be deployed by others.
func (l *layout) candidates() (roots []*Root, assumptions []string) {
	aside := func(name string) bool { return asideFolder.MatchString(strings.TrimPrefix(name, l.scope+"/")) }
	apps, settings := l.apps, l.settings
	if kept := slices.DeleteFunc(slices.Clone(apps), aside); len(kept) > 0 || len(apps) == 0 {
		for _, name := range apps {
			relative := strings.TrimPrefix(name, l.scope+"/")
			if at := asideFolder.FindStringIndex(relative); at != nil {
				folder := strings.TrimSuffix(name, relative[at[1]:])
				assumptions = append(assumptions, fmt.Sprintf("nobody applies the Applications in %s by hand, to judge by its name", folder))
			}
		}
		assumptions = slices.Compact(assumptions)
		apps, settings = kept, slices.DeleteFunc(slices.Clone(settings), aside)
	}
	built := map[string]bool{}
	folders, reached := l.outermost()
	for _, folder := range folders {
		members := slices.DeleteFunc(slices.Clone(reached[folder]), func(name string) bool { return !slices.Contains(apps, name) })
		if len(members) > 0 {
			roots = append(roots, &Root{Path: folder, members: members})
		}
		for _, member := range members {
			built[member] = true
		}
	}
	for _, name := range slices.Concat(apps, settings) {
		if !built[name] {
			roots, built[name] = append(roots, &Root{Path: name}), true
		}
	}
	return roots, assumptions
}
