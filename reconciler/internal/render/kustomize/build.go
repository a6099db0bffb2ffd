// Package kustomize does what kustomize build does, with no git or helm program.
//
// Kustomize's library would run those programs, and reach the network unchecked,
// for whatever is remote. So it is shown a file system in which each kustomization
// has been rewritten to name local files only, with the remote things put in place.
package kustomize

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/spf13/pflag"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/manifest"
)

// turn is held for each build, because the library keeps its OpenAPI schema in
// a global. It is a channel so that waiting for it can time out.
var turn = make(chan struct{}, 1)

// Outside is what a build may ask for beyond its own files.
type Outside interface {
	helm.Outside
	// Checkout returns the files of a git repository at a branch, tag or commit.
	Checkout(url, ref string) (*tree.Tree, error)
}

// Options are the arguments of a build.
type Options struct {
	// Edits are made to the topmost kustomization first.
	Edits *api.ApplicationSourceKustomize
	// Flags are those of kustomize build, as written in argocd-cm.
	Flags string
	// The rest are for helmCharts.
	KubeVersion string
	APIVersions []string
	Chance      *helm.Chance
}

// build is the state of one run of kustomize build.
type build struct {
	Options
	flags
	ctx     context.Context
	outside Outside
	view    *view
	top     string
	// namespaces holds what each directory's charts inherit from the kustomizations above it.
	namespaces map[string]string
	// gathering has the directories whose plugin configurations are being built.
	gathering map[string]bool
	// customSchema says that the library's global has to be put back afterwards.
	customSchema bool
	// fault is the first error in rewriting, which the library would take for a missing file.
	fault error
}

// Build renders the kustomization in a directory.
func Build(ctx context.Context, files *tree.Tree, dir string, options Options, outside Outside) ([]manifest.Manifest, error) {
	b := &build{Options: options, ctx: ctx, outside: outside, top: path.Join(sourceMount, dir),
		namespaces: map[string]string{}, gathering: map[string]bool{}}
	b.view = newView(ctx, files, b.kustomization)
	text, err := b.output()
	if err != nil {
		command := strings.Join(append([]string{"kustomize build", b.top}, strings.Fields(options.Flags)...), " ")
		message := fmt.Sprintf("`%s` failed exit status 1: Error: %v", command, err)
		file, line := b.view.blame(err)
		return nil, &manifest.Error{File: file, Line: line, Err: reworded{strings.ReplaceAll(message, sourceMount, manifest.CachedSource), err}}
	}
	found, err := manifest.Split(text)
	b.view.attribute(found)
	return found, err
}

// reworded is an error under another text.
type reworded struct {
	text  string
	cause error
}

func (e reworded) Error() string { return e.text }
func (e reworded) Unwrap() error { return e.cause }

func (b *build) output() ([]byte, error) {
	if err := b.parse(b.Flags); err != nil {
		return nil, err
	}
	select {
	case turn <- struct{}{}:
	case <-b.ctx.Done():
		return nil, context.Cause(b.ctx)
	}
	defer func() {
		if b.customSchema {
			openapi.ResetOpenAPI()
		}
		<-turn
	}()
	resources, err := b.run(b.top, b.order)
	if err != nil {
		return nil, err
	}
	return resources.AsYaml()
}

func (b *build) run(dir string, order krusty.ReorderOption) (resmap.ResMap, error) {
	options := krusty.MakeDefaultOptions()
	options.Reorder, options.LoadRestrictions, options.AddManagedbyLabel = order, b.restrictions, b.managedBy
	resources, err := krusty.MakeKustomizer(options).Run(b.view, dir)
	switch {
	case b.fault != nil:
		return nil, b.fault
	case err != nil && b.view.unread != nil:
		return nil, b.view.unread
	}
	return resources, err
}

// flags are those of kustomize build that change its answer.
type flags struct {
	helm, plugins, managedBy bool
	restrictions             types.LoadRestrictions
	order                    krusty.ReorderOption
}

func (f *flags) parse(text string) error {
	set := pflag.NewFlagSet("build", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.ParseErrorsAllowlist.UnknownFlags = true
	set.BoolVar(&f.helm, "enable-helm", false, "")
	set.BoolVar(&f.plugins, "enable-alpha-plugins", false, "")
	set.BoolVar(&f.managedBy, "enable-managedby-label", false, "")
	order := set.String("reorder", string(krusty.ReorderOptionUnspecified), "")
	restrictor := set.String("load-restrictor", types.LoadRestrictionsRootOnly.String(), "")
	if err := set.Parse(strings.Fields(text)); err != nil {
		return err
	}
	f.order = krusty.ReorderOption(*order)
	for _, f.restrictions = range []types.LoadRestrictions{types.LoadRestrictionsRootOnly, types.LoadRestrictionsNone} {
		if *restrictor == f.restrictions.String() {
			return nil
		}
	}
	return errors.New("illegal flag value --load-restrictor " + *restrictor + "; legal values: [LoadRestrictionsRootOnly LoadRestrictionsNone]")
}
