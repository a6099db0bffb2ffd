package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/directory"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/kustomize"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/limit"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/manifest"
)

// job is the render of one source.
type job struct {
	*Request
	service  *Service
	ctx      context.Context
	src      api.ApplicationSource
	revision string
	files    *tree.Tree
	// lent has the files of the other sources that this one refers to, by "$name".
	lent    map[string]*tree.Tree
	dice    *helm.Chance
	notices []string
	// reach is how far beyond its files the result depends.
	reach reach
}

func (s *Service) renderSource(request *Request, i int) (Rendered, error) {
	j := &job{Request: request, service: s, src: request.Sources[i], revision: request.Revisions[i]}
	if j.src.Path == "" && j.src.Ref != "" && originOf(j.src) == fromGit {
		return Rendered{Revision: j.revision}, nil
	}
	var err error
	if j.files, j.revision, err = s.checkout(j.src, j.revision, request.Credentials); err != nil {
		return Rendered{}, err
	}
	if j.lent, err = j.borrow(); err != nil {
		return Rendered{}, err
	}
	return j.memoised(func() (Rendered, error) {
		var cancel context.CancelFunc
		j.ctx, cancel = s.deadline()
		defer cancel()
		return limit.Run(j.ctx, j.render)
	})
}

func (j *job) render() (Rendered, error) {
	dir := "."
	var err error
	if originOf(j.src) != fromChart {
		if dir, err = appDir(j.files, j.src.Path); err != nil {
			return Rendered{}, err
		}
	}
	var tool api.SourceType
	if j.src, tool, err = detect(j.files, dir, j.src, j.Request); err != nil {
		return Rendered{}, err
	}
	j.src = substitute(j.src, j.expand)
	var found []Manifest
	switch tool {
	case api.SourceHelm:
		found, err = j.helm(dir)
	case api.SourceKustomize:
		found, err = j.kustomize(dir)
	case api.SourcePlugin:
		err = j.refusePlugin()
	default:
		options := directory.Options{ApplicationSourceDirectory: orZero(j.src.Directory), SkipJsonnet: j.Settings.DisableJsonnet}
		found, err = directory.Render(j.ctx, j.files, dir, options)
	}
	if err == nil {
		found, err = manifest.Flatten(found)
	}
	return Rendered{Type: tool, Manifests: slices.Clip(found), Notices: slices.Clip(j.notices)}, err
}

func (j *job) refusePlugin() error {
	name := cmp.Or(j.src.Plugin.Name, "(found by discovery)")
	return remote.Missingf(Plugin, name,
		"config management plugin %s is never run by gitopsim; point the app at the manifests that the plugin would make", name)
}

func (j *job) kustomize(dir string) ([]Manifest, error) {
	own := orZero(j.src.Kustomize)
	if own.Version != "" {
		j.Notice(fmt.Sprintf("kustomize.version %s is not modelled: the built-in Kustomize 5 is used", own.Version))
	}
	kubeVersion, apiVersions, err := j.cluster(own.KubeVersion, own.APIVersions)
	if err != nil {
		return nil, err
	}
	return kustomize.Build(j.ctx, j.files, dir, kustomize.Options{
		Edits: j.src.Kustomize, Flags: j.Settings.KustomizeBuildOptions,
		KubeVersion: kubeVersion, APIVersions: apiVersions, Chance: j.chance(),
	}, j)
}

// cluster returns what charts are told of the cluster, unless the source says otherwise.
func (j *job) cluster(kubeVersion string, apiVersions []string) (string, []string, error) {
	if len(apiVersions) == 0 {
		apiVersions = j.APIVersions
	}
	if kubeVersion = cmp.Or(kubeVersion, j.KubeVersion); kubeVersion == "" {
		return "", apiVersions, nil
	}
	parsed, err := version.ParseGeneric(kubeVersion)
	if err != nil {
		return "", nil, fmt.Errorf("could not parse kubernetes version %s: %w", kubeVersion, err)
	}
	return parsed.String(), apiVersions, nil
}

func (j *job) chance() *helm.Chance {
	j.dice = helm.NewChance(fmt.Sprintln(j.Nonce, j.instanceName(), j.src.RepoURL, j.src.Path, j.src.Chart), j.Time)
	return j.dice
}

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
