package helmrelease

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/action"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
)

// This file answers questions about a HelmRelease without changing the simulation.

// Desired is what a HelmRelease's current chart and values render to.
type Desired struct {
	// Version is the chart's version.
	Version string
	// Objects has the CRDs, the manifest in the order of an install, and the hooks.
	Objects []Object
	// AbsentAPIs has the API versions that templates asked .Capabilities for, and that the cluster lacks.
	AbsentAPIs []string
	Notices    []string
	// Failure is set if there are no objects because the chart or the values cannot be read or rendered.
	Failure *Failure
}

// Object is a rendered object, after post-rendering. It has no default namespace, and not Helm's marks of ownership.
type Object struct {
	Object *unstructured.Unstructured
	// File is the template's path from the root of the chart's git repository. It is empty for a downloaded chart.
	File string
	// FromCRDs is true for an object in a crds folder.
	FromCRDs bool
}

// fixedEnvironment gives every inspection the same random values and the same time.
var fixedEnvironment = helm.Environment{Seed: "inspection", Now: time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)}

// Desired renders a stored HelmRelease as for a first install, so that the result does not depend on its history. The
// chart also sees extraAPIs in .Capabilities. Desired may release the world lock.
func (c *Controller) Desired(ref apiserver.Ref, extraAPIs ...string) Desired {
	chart, failure := c.loadChart(ref)
	if failure != nil {
		return Desired{Failure: failure}
	}
	cluster, err := c.connectToExisting(chart.object)
	if err != nil {
		cluster = target.Client{Client: c.env.Home.Client("")}
	}
	cluster.Authorize, chart.extraAPIs = false, extraAPIs // the account's roles may not have been applied yet
	rendered, err := chart.render(cluster, action.Revision{Version: 1}, fixedEnvironment)
	result := Desired{Version: chart.metadata.Version, AbsentAPIs: rendered.AbsentAPIs, Notices: chart.notices}
	if err == nil {
		result.Objects, err = chart.objectsOf(rendered)
	}
	if err != nil {
		result.Failure = action.Describe(action.StepRender, err)
	}
	return result
}

func (c *Controller) loadChart(ref apiserver.Ref) (*chart, *Failure) {
	hr, err := c.get(ref)
	if err != nil {
		return nil, action.Describe(action.StepSource, err)
	}
	loaded := &chart{env: c.env, object: hr}
	if err := loaded.load(); err != nil {
		return nil, action.Describe(action.StepSource, err)
	}
	return loaded, nil
}

func (c *chart) objectsOf(rendered helm.Rendered) ([]Object, error) {
	var crds []helm.Document
	if !action.SkipsCRDs(action.Install, c.object) || !action.SkipsCRDs(action.Upgrade, c.object) && len(c.object.Status.History) > 0 {
		crds = rendered.CRDs
	}
	var objects []Object
	for i, document := range slices.Concat(crds, rendered.Documents()) {
		file, fromCRDs := c.pathInGit(document.File), i < len(crds)
		parsed, err := action.Parse(document.Text)
		if err != nil {
			return nil, &render.Error{Failure: render.InvalidManifest, Message: fmt.Sprintf("%v, in the output of %s", err, document.Source), File: file}
		}
		for _, object := range parsed {
			if !fromCRDs || action.IsCRD(object) {
				objects = append(objects, Object{object, file, fromCRDs})
			}
		}
	}
	return objects, nil
}

// pathInGit converts a path in the chart. It returns "" unless the chart comes from git.
func (c *chart) pathInGit(file string) string {
	if file == "" {
		return ""
	}
	return c.env.Artifacts.Locate(c.source, file).Path
}

// UnknownValues returns a function that lists the dotted keys that a HelmRelease now sets and that its chart does not
// know. The list is empty if the chart cannot be loaded. The function is slow, and does not need the world lock.
func (c *Controller) UnknownValues(ref apiserver.Ref) func() []string {
	chart, failure := c.loadChart(ref)
	if failure != nil || len(chart.values) == 0 {
		return func() []string { return nil }
	}
	values, _ := json.Marshal(chart.values) // they were decoded from JSON or YAML
	source := c.env.Guarded(chart.files, ".")
	return func() []string {
		keys, err := source.CheckHelmValues(helm.ValueFlags{{Kind: helm.InlineValues, Content: values}})
		if err != nil {
			return nil // the render reports it
		}
		return keys[0]
	}
}

// Server returns the address of the cluster that a HelmRelease deploys to, or "" if that cannot be told.
func (c *Controller) Server(ref apiserver.Ref) string {
	hr, err := c.get(ref)
	if err != nil {
		return ""
	}
	server, _ := target.Server(c.env.Home.Reader, targetOf(hr))
	return server
}

// DryRun sends an object of [Controller.Desired] as the HelmRelease's account would, and stores nothing. It returns the
// object's Ref with its namespace. A refusal wraps the API server's error. A hook is judged as a new object.
func (c *Controller) DryRun(ref apiserver.Ref, desired Object) (apiserver.Ref, error) {
	object := desired.Object.DeepCopy()
	hr, err := c.get(ref)
	if err != nil {
		return apiserver.RefTo(object), err
	}
	cluster, err := c.connectToExisting(hr)
	if err != nil {
		return apiserver.RefTo(object), err
	}
	cluster.DryRun = true
	helm := action.Helm{Object: hr, Client: cluster, Storage: storageOf(hr, cluster)}
	if err := helm.Resolve(object); err != nil {
		return apiserver.RefTo(object), err
	}
	return apiserver.RefTo(object), helm.DryRun(object, desired.FromCRDs)
}

// connectToExisting is like [target.Connect], but creates no spoke.
func (c *Controller) connectToExisting(hr *helmv2.HelmRelease) (target.Client, error) {
	return target.Connect(c.env.Home, existingClusters{c.env.Host}, controller.HelmController.Name, targetOf(hr))
}

type existingClusters struct{ host controller.Host }

func (e existingClusters) Cluster(server, _ string) (*apiserver.Server, error) {
	if cluster := e.host.FindCluster(server); cluster != nil {
		return cluster, nil
	}
	return nil, errors.New("nothing has been deployed to the cluster " + server)
}
