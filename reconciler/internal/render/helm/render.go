// Package helm renders a chart as helm template does, or as an install or upgrade does. The chart comes from a file
// tree, and random values and the time come from the options, so the same input always gives the same output.
package helm

import (
	"path"
	"regexp"
	"strconv"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

// Options are the arguments of [Render].
type Options struct {
	Release Release
	// ValueFlags, if there are any, are parsed and replace Release.Values.
	ValueFlags  ValueFlags
	Environment Environment
	// HTTPRepositoriesUnknown says that helm repo add is not run for http:// URLs. A dependency in such a repository
	// can then be downloaded only if the chart has no lock file.
	HTTPRepositoriesUnknown bool
}

// Release describes the release that a chart is rendered for.
type Release struct {
	Name, Namespace string
	// Revision is .Release.Revision, which is 1 for a first install.
	Revision int
	// IsUpgrade sets .Release.IsUpgrade. Otherwise .Release.IsInstall is set.
	IsUpgrade   bool
	Values      Values
	KubeVersion string
	// APIVersions are added to Helm's built-in list in .Capabilities.APIVersions.
	APIVersions []string
	// OnlyAPIVersions leaves out the built-in list, as Helm does when it talks to a cluster.
	OnlyAPIVersions bool

	IncludeCRDs, SkipTests, SkipHooks, SkipSchemaValidation bool
}

// Environment is what templates would learn from the helm program and the machine that it runs on.
type Environment struct {
	// HelmVersion is .Capabilities.HelmVersion.Version, such as "v4.2.1".
	HelmVersion string
	// Seed determines the results of functions such as randAlphaNum and genCA.
	Seed string
	// Now is the result of the function now.
	Now time.Time

	// The last two fields tell the caller what a render depends on, even if it fails. They are optional, and are not
	// sent to other processes. OnSeedUse is called whenever a template uses Seed or Now, and APIUse is added to.
	OnSeedUse func()         `json:"-"`
	APIUse    *render.APIUse `json:"-"`
}

// Render renders the chart in a directory, after fetching the dependencies that it does not include. CRDs come first
// and hooks last. The error is a [*render.Error].
func Render(files filetree.FS, dir string, options Options, fetcher render.Fetcher) (render.Result, error) {
	if len(options.ValueFlags) > 0 {
		var err error
		if options.Release.Values, err = options.ValueFlags.parse(); err != nil {
			return render.Result{}, err
		}
	}
	loaded, err := Load(files, dir)
	if err != nil {
		return render.Result{}, render.NewError(render.TemplateFailed, err)
	}
	if options.HTTPRepositoriesUnknown {
		err = loaded.checkNoLockedHTTPRepository()
	}
	if err == nil {
		err = loaded.BuildDependencies(fetcher)
	}
	if err != nil {
		return render.Result{}, render.NewError(render.DependencyBuildFailed, err).At(path.Join(dir, "Chart.yaml"), 0)
	}
	templater := NewTemplater(options.Environment, fetcher)
	documents, err := templater.Template(loaded, options.Release)
	if err != nil {
		failed := templateError(loaded, err)
		failed.AbsentAPIs = templater.AbsentAPIs()
		return render.Result{}, failed
	}
	var manifests []render.Manifest
	for _, document := range documents {
		decoded, err := render.Split([]byte(document.Text))
		if err != nil {
			return render.Result{}, &render.Error{Failure: render.InvalidManifest, Message: err.Error(), Subject: document.Source, File: document.File}
		}
		// A line in a template's output says nothing about the line in the template, so Line stays 0.
		for _, m := range decoded {
			manifests = append(manifests, render.Manifest{Object: m.Object, File: document.File})
		}
	}
	return templater.Result(manifests), nil
}

// templateLocation matches a template and an optional line in Helm's messages: "shop/templates/web.yaml:6".
var templateLocation = regexp.MustCompile(`([^\s():"]+/templates/[^\s():"]+)(?::(\d+))?`)

func templateError(loaded *Chart, cause error) *render.Error {
	err := render.NewError(render.TemplateFailed, cause)
	if match := templateLocation.FindStringSubmatch(err.Message); match != nil {
		err.File = loaded.filePaths()[match[1]]
		err.Line, _ = strconv.Atoi(match[2]) // 0 if Helm gave no line
	}
	return err
}
