package flux

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/facts"
	"github.com/gitopsim/gitopsim/sim/internal/infra/kubelet"
)

// This file has the needs for variables and Helm values, which come from ConfigMaps and Secrets: their holders.

// madeUp is in each made-up text: in a guess, and in what stands for a value that SOPS has encrypted.
const madeUp = "placeholder"

func (e *Engine) holderNeeds(app spec) (needs []assume.Need) {
	for _, r := range app.holders() {
		holder := app.holder(r)
		if t := assume.Type(holder.Kind); t != assume.Secret && t != assume.ConfigMap {
			continue // the API server refuses the app
		}
		// Without a Secret of variables nothing may be substituted at all, so even an optional one is likely to exist.
		if !r.Optional || e.revision.Facts.Lookup(holder) == facts.Present || isKustomization(app.owner) && assume.Type(holder.Kind) == assume.Secret {
			needs = append(needs, e.placeholderNeed(holder))
		}
		switch live := e.home().Get(holder); {
		case isFromFacts(live) && isKustomization(app.owner):
			for _, key := range slices.Sorted(maps.Keys(kubeData(live))) {
				needs = append(needs, e.keyNeed(holder, key, guessValue(key)))
			}
		case !hasAnyKey(live) && !(isFromFacts(live) && hasKey(live, cmp.Or(r.ValuesKey, "values.yaml"))):
		case isKustomization(app.owner): // with no variable at all, Flux does not ask for any
			needs = append(needs, e.keyNeed(holder, "GITOPSIM_PLACEHOLDER", madeUp))
		case r.TargetPath != "":
			needs = append(needs, e.keyNeed(holder, cmp.Or(r.ValuesKey, "values.yaml"), guessValue(r.TargetPath)))
		default:
			needs = append(needs, e.keyNeed(holder, cmp.Or(r.ValuesKey, "values.yaml"), "{}"))
			e.assume("the Helm values in these, which are not in git, change nothing that is judged", holder.String())
		}
	}
	return append(needs, e.variableNeeds(app)...)
}

// keyNeed is the need for one key of a holder whose values are not known.
func (e *Engine) keyNeed(holder apiserver.Ref, key, value string) assume.Need {
	return assume.Need{
		Target: assume.TargetOf(e.world.Home.Server, assume.Setting, key+" of "+holder.String()), Certain: true,
		Met: kubeData(e.home().Get(holder))[key] != "", Placeholder: func() *unstructured.Unstructured { return e.withKey(holder, key, value) },
	}
}

// openHolder returns a Kustomization's first holder whose keys are not known, and whether there is one.
func (e *Engine) openHolder(app spec) (apiserver.Ref, bool) {
	for _, r := range app.PostBuild.SubstituteFrom {
		if hasAnyKey(e.home().Get(app.holder(r))) {
			return app.holder(r), true
		}
	}
	return apiserver.Ref{}, false
}

func (e *Engine) variableTarget(holder apiserver.Ref, name string) assume.Target {
	return e.keyOf(apiserver.Ref{Kind: string(assume.Variable), Namespace: holder.Namespace, Name: name + " of " + state.ShortName(holder)})
}

// variableNeeds lists the variables that git does not set, if they can come from a holder outside git. That includes
// those which have been guessed already, so that a change is seen to move from one to another.
func (e *Engine) variableNeeds(app spec) (needs []assume.Need) {
	holder, isOpen := e.openHolder(app)
	if !isOpen {
		return nil
	}
	rendered, p, guessed := e.render(app.owner), e.progress.of(app.owner), kubeData(e.home().Get(holder))
	p.unsetVariables = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.unsetVariables, rendered.unsetVariables))))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.unsetVariables, rendered.mentionedVariables)))) {
		_, isGuessed := guessed[name]
		if !isGuessed && !slices.Contains(rendered.unsetVariables, name) {
			continue
		}
		needs = append(needs, assume.Need{
			Target: e.variableTarget(holder, name), Met: isGuessed, Text: fmt.Sprintf("%s, which is not in git, has the variable %s", holder, name),
			Placeholder: func() *unstructured.Unstructured { return e.withKey(holder, name, guessValue(name)) },
		})
	}
	return needs
}

var variable = regexp.MustCompile(`\$\{([A-Za-z_]\w*)`)

// variablesIn returns the variables that some files of the checkout mention.
func (e *Engine) variablesIn(files map[string]bool) (names []string) {
	for file := range files {
		text, _ := e.text.files.Read(file) // a file that cannot be read mentions nothing
		for _, match := range variable.FindAllSubmatch(text, -1) {
			names = append(names, string(match[1]))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// variablesInGit returns the variables that git sets for a Kustomization which also has a holder outside git. A guess
// must not stand in for one of them.
func (e *Engine) variablesInGit(app spec) (targets []state.Key) {
	holder, isOpen := e.openHolder(app)
	if !isOpen {
		return nil
	}
	names := slices.Collect(maps.Keys(app.PostBuild.Substitute))
	for _, r := range app.PostBuild.SubstituteFrom {
		if live := e.home().Get(app.holder(r)); !hasAnyKey(live) {
			names = slices.AppendSeq(names, maps.Keys(kubeData(live)))
		}
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		targets = append(targets, e.variableTarget(holder, name))
	}
	return targets
}

// guesses has a value of the right form for the variables whose names say what they hold.
var guesses = []struct {
	name  *regexp.Regexp
	value string
}{
	{regexp.MustCompile(`(^|_)(CIDR|SUBNET)S?(_|$)`), "192.0.2.0/24"},
	{regexp.MustCompile(`(^|_)(IP|IPV4|VIP|ADDR|ADDRESS)$`), "192.0.2.1"},
	{regexp.MustCompile(`(^|_)PORT$`), "8080"},
	{regexp.MustCompile(`(^|_)(REPLICAS|COUNT|UID|GID)$`), "1"},
	{regexp.MustCompile(`(^|_)(SIZE|CAPACITY|MEMORY)$`), "1Gi"},
}

// guessValue makes up the value of a variable. Unless its name asks for another form, it is valid as a name and as a host.
func guessValue(name string) string {
	for _, guess := range guesses {
		if guess.name.MatchString(strings.ToUpper(strings.ReplaceAll(name, ".", "_"))) {
			return guess.value
		}
	}
	return madeUp + "-" + assume.ShortHash(name)
}

// quotesMadeUp reports whether a message or a value has a made-up text in it.
var quotesMadeUp = regexp.MustCompile(madeUp + `|192\.0\.2\.[01]\b`).MatchString

func hasAnyKey(live apiserver.Object) bool {
	return live != nil && live.GetAnnotations()[kubelet.AnyKeyAnnotation] == "true"
}

// isFromFacts reports whether a holder has the real cluster's keys, whose values are not known.
func isFromFacts(live apiserver.Object) bool {
	return live != nil && live.GetAnnotations()[facts.ValuesUnknown] == "true"
}

// hasUnknownValues reports whether a ConfigMap or a Secret, which may be nil, has made-up values: it is a guess, or
// it comes from the facts, from SOPS or from an operator's stand-in.
func hasUnknownValues(live apiserver.Object) bool {
	return live != nil && (hasAnyKey(live) || isFromFacts(live) || metav1.GetControllerOf(live) != nil ||
		slices.ContainsFunc(slices.Collect(maps.Values(kubeData(live))), func(value string) bool { return strings.Contains(value, madeUp) }))
}

// hasUnknownInputs reports whether some of an app's variables or values are made up.
func (e *Engine) hasUnknownInputs(app spec) bool {
	return slices.ContainsFunc(app.holders(), func(r reference) bool { return hasUnknownValues(e.home().Get(app.holder(r))) })
}

// kubeData returns the keys and values of a ConfigMap or a Secret, which may be nil.
func kubeData(live apiserver.Object) map[string]string {
	data := map[string]string{}
	switch holder := live.(type) {
	case *corev1.ConfigMap:
		maps.Copy(data, holder.Data)
	case *corev1.Secret:
		for key, value := range holder.Data {
			data[key] = string(value)
		}
	}
	return data
}

// withKey returns a copy of a ConfigMap or a Secret with one more key. If there is none yet, it returns a new placeholder.
func (e *Engine) withKey(holder apiserver.Ref, key, value string) *unstructured.Unstructured {
	object := assume.AnyKeyObject(holder)
	if live := e.home().Get(holder); live != nil {
		if copied, err := e.home().Unstructured(live, ""); err == nil {
			object = copied
		}
	}
	if assume.Type(holder.Kind) == assume.Secret {
		value = base64.StdEncoding.EncodeToString([]byte(value))
	}
	_ = unstructured.SetNestedField(object.Object, value, "data", key) // stored data is a map
	return object
}
