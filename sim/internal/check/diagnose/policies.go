package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/addon"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// This file asks the policy engines about every object in git. A rehearsal alone shows too little: it does not write
// an object that the change leaves alone, and a write that is allowed keeps no trace of its warnings.

const policyRemedy = "make the object meet the policy, or narrow the policy"

// explainPolicyDenial fills in a refusal that a policy engine made, and reports whether it was one.
func explainPolicyDenial(p *state.Problem, err error) bool {
	denials := apiserver.PolicyDenials(err)
	var rules []string
	for _, denial := range denials {
		p.Policies, p.Field = appendPolicy(p.Policies, denial), cmp.Or(p.Field, denial.Field)
		rules = append(rules, ruleName(denial))
	}
	if len(denials) > 0 {
		p.Reason, p.Subject, p.Remedy = state.PolicyDenied, strings.Join(slices.Compact(rules), ", "), policyRemedy
	}
	return len(denials) > 0
}

func appendPolicy(policies []state.Policy, result apiserver.PolicyResult) []state.Policy {
	policy := state.Policy{Engine: result.Engine, Ref: result.Policy, Rule: result.Rule}
	if slices.Contains(policies, policy) {
		return policies
	}
	return append(policies, policy)
}

// ruleName names a result's rule in a sentence: "rule check-labels of ClusterPolicy labels".
func ruleName(result apiserver.PolicyResult) string {
	if result.Rule == "" {
		return result.Policy.String()
	}
	return fmt.Sprintf("rule %s of %s", result.Rule, result.Policy)
}

// AddPolicyProblems adds to every app what the policy engines say of its objects. Every app must have its diagnosis,
// and the caller must hold the world lock.
func (e *Evidence) AddPolicyProblems() {
	for _, app := range e.Snapshot.Apps {
		cluster, exists := e.At(app.Server)
		if !exists || !cluster.API.HasPolicyEngine() || !app.Rendered() || app.Deleting || app.Role == state.Generator {
			continue
		}
		client := cluster.API.Client("kubectl")
		for _, o := range app.Objects {
			client.User = cmp.Or(client.User, e.SyncUsers[cluster.Key(o.Ref)])
		}
		for _, o := range app.Objects {
			if applied, _ := e.Snapshot.Manifest(app.Ref, o.Ref); applied.Unstructured == o.Unstructured {
				policyReview{Cluster: cluster, app: app, object: o}.addProblems(client)
			}
		}
	}
}

// policyReview is the review of one object by a cluster's policy engines.
type policyReview struct {
	Cluster
	app    *state.App
	object state.Object
}

// write is one of the writes that an object leads to.
type write int

const (
	// nextApply is the object's update or, if it is not in the cluster or is new, its creation.
	nextApply write = iota
	nextPod
	// recreation is the creation of an object that is in the cluster already.
	recreation
)

// writeResult is what one rule says of one write.
type writeResult struct {
	apiserver.PolicyResult
	write write
}

// dryRuns sends the object's writes. It returns what the rules say of them, and the problems that mutations cause.
func (r policyReview) dryRuns(client apiserver.Client) (results []writeResult, mutations []state.Problem) {
	client.DryRun = true
	send := func(w write, client apiserver.Client, verb func(apiserver.Client, apiserver.Object) (apiserver.Object, error), object apiserver.Object) (apiserver.Object, error) {
		if !r.API.WritesObserved(apiserver.RefTo(object).GroupKind()) {
			return nil, nil
		}
		client.OnPolicyResult = func(result apiserver.PolicyResult) { results = append(results, writeResult{result, w}) }
		return verb(client, object)
	}
	live, manifest, creation := r.API.Get(r.object.Ref), r.object.Placed(), nextApply
	if live != nil {
		// The manifest lacks the labels and annotations with which its engine tracks it.
		manifest.SetLabels(merged(live.GetLabels(), manifest.GetLabels()))
		manifest.SetAnnotations(merged(live.GetAnnotations(), manifest.GetAnnotations()))
	}
	switch {
	case live == nil || r.object.Hook != "":
	case r.Base != nil && r.IsEditedAndUnsent(r.app, r.object) && r.app.Role != state.Root:
		creation, live = recreation, nil // the engine has sent the edit as a dry run, and the cluster has the old version
	default:
		if updated, err := send(nextApply, client, apiserver.Client.Update, live); err == nil {
			mutations = r.overwrittenFields(live, updated)
		}
		if !r.isNew() {
			creation = recreation
		}
	}
	manifest.SetResourceVersion("")
	_, _ = send(creation, client, apiserver.Client.Create, manifest) // other rules report any other refusal
	if pod, controller := r.nextPodOf(live); pod != nil {
		client.User = kube.ControllerUser(controller)
		if admitted, err := send(nextPod, client, apiserver.Client.Create, pod); live != nil {
			mutations = append(mutations, r.brokenPod(admitted, err)...)
		}
	}
	slices.SortStableFunc(results, func(a, b writeResult) int { return cmp.Compare(a.write, b.write) })
	return results, mutations
}

// isNew reports whether this stage created the object, so that only a race can have let it in before a policy.
func (r policyReview) isNew() bool {
	return r.Writes.Of(r.Server, r.object).Created && r.Base.Live(r.Key(r.object.Ref)) == nil
}

// addProblems reports each policy once, by its gravest result, and apart from that each rule that was not evaluated.
func (r policyReview) addProblems(client apiserver.Client) {
	var problems []state.Problem
	results, mutations := r.dryRuns(client)
	for _, outcome := range []apiserver.PolicyOutcome{apiserver.PolicyInvalid, apiserver.PolicyDeny, apiserver.PolicyNotEvaluated, apiserver.PolicyWarn, apiserver.PolicyAudit} {
		for _, result := range results {
			if result.Outcome == outcome && result.Policy.Name != "" {
				problems = mergeProblem(problems, r.problemOf(result))
			}
		}
	}
	for _, p := range problems {
		if !r.isReported(p) {
			r.app.Problems = append(r.app.Problems, p)
		}
	}
	r.app.Problems = append(r.app.Problems, mutations...)
	r.excuseUnknownSettings()
	if r.isUnappliedPolicy() {
		r.app.Problems = append(r.app.Problems, state.Problem{
			Rule: state.NotJudged, Object: r.object.Ref, Place: r.object.Place, Remedy: "fix what holds up the sync, in the same change or first",
			Cause: fmt.Sprintf("what %s would refuse is not judged, because no sync applies it", state.ShortName(r.object.Ref)),
		})
	}
}

// isUnappliedPolicy reports whether the object is a policy whose edit is neither applied nor refused.
func (r policyReview) isUnappliedPolicy() bool {
	engine, isOfAddOn := addon.ForGroup(r.object.Ref.Group)
	return isOfAddOn && !engine.HomeOnly && r.app.Unfinished && r.IsEditedAndUnsent(r.app, r.object) &&
		!slices.ContainsFunc(r.app.Problems, func(p state.Problem) bool { return p.Object == r.object.Ref })
}

func (r policyReview) problemOf(result writeResult) state.Problem {
	p := state.Problem{
		Object: r.object.Ref, Place: r.object.Place, Field: result.Field, Remedy: policyRemedy,
		Subject: result.Policy.String(), Policies: appendPolicy(nil, result.PolicyResult),
	}
	name, rule, message := state.ShortName(r.object.Ref), ruleName(result.PolicyResult), Tidy(result.Message)
	if result.write == nextPod {
		name = "the next pod of " + name
	}
	switch outcome := result.Outcome; {
	case outcome == apiserver.PolicyInvalid:
		p.Rule, p.Policies, p.Remedy = state.PolicyInvalid, nil, "correct the policy's code"
		p.Cause = fmt.Sprintf("%s is accepted, but its code does not compile: %s", name, message)
	case outcome == apiserver.PolicyNotEvaluated:
		// An edit of the policy makes this a new problem, since its effect on the object is not known either.
		p.Rule, p.Subject = state.PolicyNotEvaluated, fmt.Sprint(rule, r.generationOf(result.Policy), r.generationOf(result.Template))
		p.Cause = fmt.Sprintf("%s is not judged by %s, which matches it: %s", name, rule, message)
		p.Remedy = "try it against a real cluster, or accept " + string(p.Rule) + " for the app in .gitopsim.yaml"
	case outcome != apiserver.PolicyDeny:
		effect := map[apiserver.PolicyOutcome]string{apiserver.PolicyWarn: "warns", apiserver.PolicyAudit: "audits"}[outcome]
		p.Rule, p.Cause = state.PolicyWarning, fmt.Sprintf("%s fails %s, which only %s: %s", name, rule, effect, message)
	case result.write == nextPod && r.object.Idle():
		p.Rule, p.Cause = state.PolicyWarning, fmt.Sprintf("%s would refuse %s, if git asked for one: %s", rule, name, message)
	case result.write == nextPod:
		p.Rule, p.Cause = state.PolicyRefusesPods, fmt.Sprintf("%s would refuse %s: %s", rule, name, message)
	case result.write == recreation:
		p.Rule, p.Cause = state.PolicyWarning, fmt.Sprintf("%s lets %s be updated, but would refuse to create it again: %s", rule, name, message)
	default:
		p.Rule, p.Cause = state.PolicyRefuses, fmt.Sprintf("%s would refuse the next apply of %s: %s", rule, name, message)
	}
	return p
}

func (r policyReview) generationOf(ref apiserver.Ref) int64 {
	if object := r.API.Get(ref); object != nil {
		return object.GetGeneration()
	}
	return 0
}

// mergeProblem adds a problem to those of one object, unless an earlier one has the same subject. A further message of
// the same rule about the same write is added to the earlier problem's cause.
func mergeProblem(problems []state.Problem, p state.Problem) []state.Problem {
	i := slices.IndexFunc(problems, func(other state.Problem) bool {
		return other.Subject == p.Subject && (other.Rule == p.Rule || p.Rule == state.PolicyWarning)
	})
	if i < 0 {
		return append(problems, p)
	}
	if lead, message, _ := strings.Cut(p.Cause, ": "); strings.HasPrefix(problems[i].Cause, lead+": ") && !strings.Contains(problems[i].Cause, message) {
		problems[i].Cause += "; " + message
	}
	return problems
}

// isReported reports whether the rehearsal itself has met a denial. If it saw only that pods are refused, isReported adds
// the policy to that problem.
func (r policyReview) isReported(p state.Problem) bool {
	for i := range r.app.Problems {
		switch seen := &r.app.Problems[i]; {
		case seen.Object != p.Object || p.Rule == state.PolicyNotEvaluated || p.Rule == state.PolicyInvalid:
		case seen.Reason == state.PolicyDenied && slices.ContainsFunc(seen.Policies, func(policy state.Policy) bool { return policy.Ref == p.Policies[0].Ref }):
			return true
		case seen.Reason == state.PodsRefused && p.Rule == state.PolicyRefusesPods:
			// A base is rehearsed with its policies waived, so a Job that starts again may only now be refused.
			seen.Inherited = (seen.Inherited || seen.Policies == nil) && r.hadInBase(p)
			seen.Policies = append(seen.Policies, p.Policies...)
			return true
		}
	}
	return false
}

// hadInBase reports whether the base had a problem, and the change leaves the object alone.
func (r policyReview) hadInBase(p state.Problem) bool {
	before, existed := r.Base.Manifest(r.app.Ref, r.object.Ref)
	return existed && before.Same(r.object) && slices.ContainsFunc(r.Base.App(r.app.Ref).Problems, p.Same)
}

// excuseUnknownSettings keeps a refusal from failing the run if it comes of an engine's own flags, and git does not
// show those.
func (r policyReview) excuseUnknownSettings() {
	for i := range r.app.Problems {
		p := &r.app.Problems[i]
		if p.Object != r.object.Ref || len(p.Policies) != 1 || p.Policies[0].Ref.Name != "" {
			continue
		}
		engine, _ := addon.Find(p.Policies[0].Engine) // every policy engine is an add-on
		p.Policies, p.Remedy = nil, "exempt it in the settings of "+engine.Title
		if !slices.ContainsFunc(r.API.List(kube.Deployment, ""), func(deployment apiserver.Object) bool {
			return deployment.GetName() == engine.Workloads[0].Name && r.Snapshot.Desired(r.Key(apiserver.RefTo(deployment))) != nil
		}) {
			p.Verdict, p.Cause = report.Unknown, p.Cause+"; the settings of "+engine.Title+" are not known, and may allow it"
		}
	}
}
