package run

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/facts"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// factsAt returns the facts of the cluster at an address, or nil.
func (r *Runner) factsAt(server string) *facts.Facts {
	for _, cluster := range r.World.Clusters() {
		if cluster.Server == server {
			return r.factsOf(cluster)
		}
	}
	return nil
}

func (r *Runner) factsOf(cluster *world.Cluster) *facts.Facts {
	if known := r.options.Facts[cluster.Name]; known != nil {
		return known
	}
	return r.options.Facts[cluster.Server]
}

// Lacks reports whether the facts of a cluster say that it does not have an object.
func (r *Runner) Lacks(key state.Key) bool { return r.assumer.Lacks(key) }

// installFacts makes a cluster like its facts, unless it has been already.
func (r *Runner) installFacts(cluster *world.Cluster) error {
	known := r.factsOf(cluster)
	if _, done := r.fromFacts[cluster]; done || known == nil {
		return nil
	}
	installed, err := known.Install(r.World, cluster, facts.Surroundings)
	r.fromFacts[cluster] = installed
	r.assumer.NoteFromFacts(cluster.Server, installed)
	return err
}

// leaveToGit gives up the facts' ownership of the fields of each object that the base deploys. Otherwise a
// server-side apply could not remove a namespace's label that the change takes out of git.
func (r *Runner) leaveToGit() {
	r.supplier.supplying = true
	defer func() { r.supplier.supplying = false }()
	for _, cluster := range r.World.Clusters() {
		client := cluster.API.Client(facts.Manager)
		client.Preexisting = true
		for _, ref := range r.fromFacts[cluster] {
			live := client.Get(ref)
			if live == nil || r.Base.Desired(state.Key{Server: cluster.Server, Ref: ref}) == nil {
				continue
			}
			others := slices.DeleteFunc(slices.Clone(live.GetManagedFields()), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == facts.Manager })
			if len(others) > 0 && len(others) < len(live.GetManagedFields()) {
				live = live.DeepCopyObject().(apiserver.Object)
				live.SetManagedFields(others)
				_, _ = client.Update(live) // if that fails, the fields only stay as the facts have them
			}
		}
	}
}

// factsAssumptions says what the facts leave open.
func (r *Runner) factsAssumptions() (lines []string) {
	if len(r.options.Facts) == 0 {
		return nil
	}
	var without []string
	for _, cluster := range r.World.Clusters() {
		known := r.factsOf(cluster)
		if known == nil {
			if slices.ContainsFunc(r.Head.Apps, func(app *state.App) bool { return app.Role == state.Deployer && app.Server == cluster.Server }) {
				without = append(without, cluster.Name)
			}
			continue
		}
		if gaps := known.Gaps(); len(gaps) > 0 {
			lines = append(lines, fmt.Sprintf("the facts of %s could not list these, so they are guessed or left out: %s", cluster.Name, strings.Join(gaps, ", ")))
		}
		if !known.HasNodes() {
			lines = append(lines, fmt.Sprintf("the facts of %s have no nodes, so it is given three large ones", cluster.Name))
		}
	}
	if len(without) > 0 {
		lines = append(lines, "these clusters have no facts, so what they have is guessed: "+state.List(without))
	}
	return lines
}
