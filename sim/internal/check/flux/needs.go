package flux

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/run"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// assumedAccount marks a ServiceAccount that was guessed for an app to act as.
const assumedAccount = "gitopsim.dev/assumed-account"

// Needs lists the API versions of Flux that any app's objects need. For one of Flux's own apps it adds the sources,
// the cluster, the account, and the Secrets, ConfigMaps and variables that its spec refers to.
func (e *Engine) Needs(app *state.App) []assume.Need {
	needs := e.versionNeeds(app)
	if isApp(app.Ref) && !app.Absent {
		s := e.spec(app.Ref)
		needs = slices.Concat(needs, e.sourceNeeds(s), e.clusterNeeds(s), e.accountNeeds(s, app.Server), e.holderNeeds(s), e.helmfileNeeds(app))
		if s.Decryption.SecretRef.Name != "" {
			needs = append(needs, e.placeholderNeed(s.secret(s.Decryption.SecretRef)))
		}
	}
	for i := range needs {
		needs[i].App = app
	}
	return needs
}

// objectNeed is the need for an object in the cluster where Flux runs.
func (e *Engine) objectNeed(ref apiserver.Ref) assume.Need {
	return assume.Need{Target: e.keyOf(ref), Met: e.home().Get(ref) != nil, Shared: true}
}

func (e *Engine) keyOf(ref apiserver.Ref) state.Key {
	return state.Key{Server: e.world.Home.Server, Ref: ref}
}

func (e *Engine) placeholderNeed(ref apiserver.Ref) assume.Need {
	need := e.objectNeed(ref)
	need.Placeholder = func() *unstructured.Unstructured { return assume.AnyKeyObject(ref) }
	return need
}

func (e *Engine) sourceNeeds(app spec) (needs []assume.Need) {
	for _, source := range e.sourcesOf(app.owner) {
		switch assume.Type(source.Kind) {
		case assume.GitRepository, assume.OCIRepository, assume.HelmRepository:
			needs = append(needs, e.sourceNeed(app, source))
		}
		if s := e.spec(source); s.SecretRef.Name != "" {
			need := e.placeholderNeed(s.secret(s.SecretRef))
			need.Certain = e.emptyCluster && source.Name == systemName && s.SecretRef.Name == systemName // flux bootstrap creates it
			needs = append(needs, need)
		}
		if failed, _ := e.controllers().Failure(source); assume.Type(failed.Absent.Kind) == assume.Secret {
			needs = append(needs, e.placeholderNeed(failed.Absent))
		}
	}
	return needs
}

// sourceNeed can be guessed only for a GitRepository, and only if it appears to be the checkout.
func (e *Engine) sourceNeed(app spec, source apiserver.Ref) assume.Need {
	need := e.objectNeed(source)
	isBootstrapped := source == apiserver.RefIn(gitKind, systemName, systemName)
	if source.GroupKind() == gitKind && (isBootstrapped || app.folder() != "." && e.text.files.IsFolder(app.folder())) {
		need.Text = fmt.Sprintf("%s is this checkout, although it is not in git", source)
		need.Placeholder = func() *unstructured.Unstructured {
			return assume.NewObject(e.servedVersion(gitKind), source, map[string]any{"spec": checkoutRepository(e.view)})
		}
	}
	return need
}

func (e *Engine) clusterNeeds(app spec) []assume.Need {
	r := app.KubeConfig.SecretRef
	if r.Name == "" {
		return nil
	}
	secret := app.secret(r)
	name := secret.Namespace + "-" + secret.Name
	return []assume.Need{{
		Target: assume.TargetOf(e.world.Home.Server, assume.Cluster, "in "+secret.String()), Met: e.destination(app.owner) != "",
		Text: fmt.Sprintf("%s holds the kubeconfig of another cluster", secret),
		Placeholder: func() *unstructured.Unstructured {
			kubeconfig := fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: %[1]q, contexts: [{name: %[1]q, context: {cluster: %[1]q, user: %[1]q}}], `+
				`clusters: [{name: %[1]q, cluster: {server: %[2]q}}], users: [{name: %[1]q, user: {}}]}`, name, "https://"+name+".invalid")
			return e.withKey(secret, cmp.Or(r.Key, "value"), kubeconfig)
		},
	}}
}

// accountNeeds lists the ServiceAccount that an app acts as. One that is guessed may do anything.
func (e *Engine) accountNeeds(app spec, server string) []assume.Need {
	cluster := run.ClusterAt(e.world, server)
	if app.ServiceAccountName == "" || cluster == nil {
		return nil
	}
	account := apiserver.Ref{Kind: string(assume.ServiceAccount), Namespace: app.owner.Namespace, Name: app.ServiceAccountName}
	live := cluster.API.Get(account)
	needs := []assume.Need{{
		Target: state.Key{Server: server, Ref: account}, Met: live != nil || account.Name == "default",
		Text: fmt.Sprintf("%s exists and may do anything, although it is not in git", account),
		Placeholder: func() *unstructured.Unstructured {
			placeholder := assume.NewObject("v1", account, nil)
			placeholder.SetAnnotations(map[string]string{assumedAccount: "true"})
			return placeholder
		},
	}}
	if namespace := assume.TargetOf(server, assume.Namespace, account.Namespace); live == nil {
		needs = append(needs, assume.Need{Target: namespace, Met: cluster.API.Get(namespace.Ref) != nil})
	}
	isFluxItself := account.Namespace == systemName && (account.Name == kustomizeManager || account.Name == helmManager)
	// The facts have no roles. An account that comes from git was applied by a controller or with kubectl apply.
	isOutsideGit := live != nil && (live.GetAnnotations()[assumedAccount] != "" || e.revision.Facts != nil && !wasApplied(live))
	if !isFluxItself && !isOutsideGit {
		return needs
	}
	const rbac = "rbac.authorization.k8s.io"
	binding := apiserver.Ref{Group: rbac, Kind: "ClusterRoleBinding", Name: "assumed-" + assume.ShortHash(account.String())}
	return append(needs, assume.Need{
		Target: assume.TargetOf(server, assume.Setting, binding.Name), Met: cluster.API.Get(binding) != nil, Certain: true,
		Placeholder: func() *unstructured.Unstructured {
			return assume.NewObject("v1", binding, map[string]any{
				"roleRef":  map[string]any{"apiGroup": rbac, "kind": "ClusterRole", "name": "cluster-admin"},
				"subjects": []any{map[string]any{"kind": account.Kind, "namespace": account.Namespace, "name": account.Name}},
			})
		},
	})
}

func wasApplied(live apiserver.Object) bool {
	return live.GetAnnotations()[corev1.LastAppliedConfigAnnotation] != "" ||
		slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Operation == metav1.ManagedFieldsOperationApply
		})
}

// helmfileNeeds lists the namespaces of an app's objects that a helmfile creates. Many repositories install their
// first charts that way, before Flux itself.
func (e *Engine) helmfileNeeds(app *state.App) (needs []assume.Need) {
	if !e.isGrown() || app.Server != e.world.Home.Server {
		return nil
	}
	for _, o := range app.Objects {
		namespace := assume.TargetOf(app.Server, assume.Namespace, o.Ref.Namespace)
		if file := e.text.helmfileNamespaces()[o.Ref.Namespace]; file != "" && e.home().Get(namespace.Ref) == nil {
			needs = append(needs, assume.Need{Target: namespace, Certain: true})
			e.assume("these namespaces are there from the helmfile "+file, o.Ref.Namespace)
		}
	}
	return needs
}

// olderVersions has the API versions that earlier releases of Flux served, by the version that has replaced them.
var olderVersions = map[string][]string{"v1": {"v1beta1", "v1beta2"}, "v2": {"v2beta1", "v2beta2"}, "v1beta3": {"v1beta1", "v1beta2"}}

// versionNeeds lists the older API versions that an app's objects have. If git does not hold Flux's CRDs, the
// cluster may well run a release that serves them.
func (e *Engine) versionNeeds(app *state.App) (needs []assume.Need) {
	for _, o := range app.Objects {
		if !strings.HasSuffix(o.Ref.Group, groupSuffix) || app.Server != e.world.Home.Server || e.revision.Facts != nil {
			continue
		}
		wanted := o.GroupVersionKind()
		if _, served := e.home().Resource(wanted); served {
			continue
		}
		crd, current := e.addOnCRD(o.Ref), e.servedVersion(wanted.GroupKind())
		if crd == nil || !slices.Contains(olderVersions[current], wanted.Version) {
			continue
		}
		needs = append(needs, assume.Need{
			Target: assume.TargetOf(app.Server, assume.Setting, wanted.Kind+" "+o.GetAPIVersion()), By: o,
			Text:        fmt.Sprintf("the cluster runs a Flux that still serves %s in %s, with any fields", wanted.Kind, o.GetAPIVersion()),
			Placeholder: func() *unstructured.Unstructured { return assume.WithOpenVersion(e.addOnCRD(o.Ref), wanted.Version) },
		})
	}
	return needs
}

// addOnCRD returns a copy of the CRD of one of Flux's objects, or nil if there is none or it has come from git.
func (e *Engine) addOnCRD(ref apiserver.Ref) *unstructured.Unstructured {
	resource, served := e.home().Resource(ref.GroupKind().WithVersion(""))
	if !served || e.hasOwnCRDs {
		return nil
	}
	crd, err := e.home().Unstructured(e.home().Get(assume.TargetOf("", assume.CRD, resource.Plural+"."+ref.Group).Ref), "")
	if err != nil {
		return nil
	}
	return crd
}
