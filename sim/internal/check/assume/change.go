package assume

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/facts"
)

// baseResult is what the base's rehearsal showed about where things come from.
type baseResult struct {
	snapshot *state.Snapshot
	// made has the targets that the base's apps brought about.
	made map[Target]bool
	// guessed has the targets that had to be guessed.
	guessed map[Target]bool
	// references has what each referrer needed and found.
	references map[referrer][]reference
}

// referrer is an object, as the holder of references of one type. It leaves out the object's group and
// namespace, because a change of those is a moved reference too.
type referrer struct {
	app        apiserver.Ref
	kind, name string
	to         Type
}

type reference struct {
	target  Target
	version string
}

func (n Need) referrer() referrer { return referrer{n.App.Ref, n.By.Ref.Kind, n.By.Ref.Name, n.Type()} }

func (n Need) reference() reference { return reference{n.Target, n.Version} }

func (r reference) String() string {
	switch Type(r.target.Ref.Kind) {
	case CRD:
		return r.target.Ref.Name + " " + r.version
	case NodePool:
		return "nodes with " + r.target.Ref.Name
	case Cluster:
		return "the cluster " + r.target.Ref.Name
	}
	return r.target.Ref.String()
}

// EndBase remembers what the base needed, and where that came from.
func (a *Assumer) EndBase(s *state.Snapshot) {
	a.base = baseResult{snapshot: s, made: map[Target]bool{}, guessed: maps.Clone(a.guessed), references: map[referrer][]reference{}}
	for target := range makersOf(a.StandIns, s.Apps...) {
		a.base.made[target] = true
		delete(a.base.guessed, target)
	}
	for _, app := range s.Apps {
		for _, need := range a.needs(app, s.Clusters) {
			if need.Met || a.base.made[need.Target] {
				a.base.references[need.referrer()] = append(a.base.references[need.referrer()], need.reference())
			}
		}
	}
}

// standing is how far a change may rely on something that nothing in git creates.
type standing int

const (
	// likely is guessed, with a warning.
	likely standing = iota
	// doubtful is guessed so that the rest can be judged, but the change is incomplete.
	doubtful
	// missing is not guessed, so that whatever needs it fails.
	missing
)

type assessment struct {
	standing standing
	// why goes on from a sentence that says what is needed.
	why string
}

// assess decides about something that the change needs, and that neither the base's cluster nor git has.
func (a *Assumer) assess(s *state.Snapshot, need Need) assessment {
	if a.base.made[need.Target] {
		return assessment{standing: missing} // the change removes it
	}
	if a.presence(need) == facts.Absent {
		return a.mayAppear(s, need)
	}
	verdict := a.assessAdded(need)
	if old, moved := a.movedFrom(s, need); moved {
		verdict = assessment{missing, ""}
		if a.base.guessed[old.target] || need.Type() == NodePool {
			verdict = assessment{doubtful, fmt.Sprintf("in place of %s, and git has neither", old)}
		}
	}
	if verdict.standing != missing || need.Target.Ref.Namespace == "" {
		return verdict
	}
	if app := s.UnrenderedIn(need.Target.Server, need.Target.Ref.Namespace); app != nil {
		return assessment{doubtful, fmt.Sprintf("which only %s could create, and that app cannot be rendered", app.Name)}
	}
	if a.operatorMayCreate(s, need.Target) {
		return assessment{standing: likely}
	}
	return verdict
}

func (a *Assumer) assessAdded(need Need) assessment {
	guessed, made := countOf(need.Type(), slices.Collect(maps.Keys(a.base.guessed))), countOf(need.Type(), slices.Collect(maps.Keys(a.base.made)))
	switch origin := table[need.Type()].origin; {
	case origin == inGit && guessed == 0, origin == mostlyInGit && (guessed == 0 || guessed < made):
		return assessment{standing: missing}
	case origin == inGit, origin == mostlyInGit, origin == registered && guessed == 0:
		return assessment{doubtful, "which nothing in git creates"}
	}
	var similar []string
	for _, known := range []map[Target]bool{a.base.made, a.base.guessed} {
		for target := range known {
			name := target.Ref.Name
			if target.Ref.Name = need.Target.Ref.Name; target == need.Target && name != target.Ref.Name && oneTypoApart(name, target.Ref.Name) {
				similar = append(similar, name)
			}
		}
	}
	if len(similar) > 0 && need.Type() != CRD {
		return assessment{doubtful, "which nothing in git creates, and which is one letter from " + slices.Min(similar)}
	}
	return assessment{standing: likely}
}

// movedFrom returns the reference that the need's object has given up in the change, if it has one of that
// type. Of several, it prefers one to a guess.
func (a *Assumer) movedFrom(s *state.Snapshot, need Need) (old reference, moved bool) {
	lost := slices.Clone(a.base.references[need.referrer()])
	if len(lost) == 0 {
		return old, false
	}
	for _, current := range a.needs(need.App, s.Clusters) {
		if current.referrer() == need.referrer() {
			lost = slices.DeleteFunc(lost, func(r reference) bool { return r == current.reference() })
		}
	}
	if len(lost) == 0 {
		return old, false
	}
	return lost[max(0, slices.IndexFunc(lost, func(r reference) bool { return a.base.guessed[r.target] }))], true
}

// Problems reports the guesses that only the change needs, for each app that relies on one.
func (a *Assumer) Problems(s *state.Snapshot) map[apiserver.Ref][]state.Problem {
	texts := map[reference]string{}
	for _, made := range a.Made {
		if made.Stage == Change && made.Guess {
			texts[reference{made.Target, made.Version}] = made.Text
		}
	}
	if len(texts) == 0 {
		return nil
	}
	problems, inGit := map[apiserver.Ref][]state.Problem{}, makersOf(a.StandIns, s.Apps...)
	for _, app := range s.Apps {
		for _, need := range a.needs(app, s.Clusters) {
			text, isNew := texts[need.reference()]
			generated := s.App(need.By.Ref) // it has the same need, and reports it itself
			if !isNew || inGit[need.Target] != nil || app.Role == state.Generator && generated != nil && !generated.Absent {
				continue
			}
			p := a.problemWith(s, need, text)
			if !slices.ContainsFunc(problems[app.Ref], func(other state.Problem) bool { return other.Subject == p.Subject && other.Verdict == p.Verdict }) {
				problems[app.Ref] = append(problems[app.Ref], p)
			}
		}
	}
	return problems
}

func (a *Assumer) problemWith(s *state.Snapshot, need Need, assumption string) state.Problem {
	p := state.Problem{
		Rule: state.NewAssumption, Object: need.By.Ref, Subject: need.reference().String(), Place: need.By.Place,
		Cause: "the change works only if " + assumption,
	}
	if verdict := a.assess(s, need); verdict.standing != likely {
		who := "the app"
		if need.By.Unstructured != nil {
			who = state.ShortName(need.By.Ref)
		}
		p.Verdict, p.Cause = report.Unknown, fmt.Sprintf("%s now needs %s, %s", who, need.reference(), cmp.Or(verdict.why, "which nothing in git creates"))
		p.Remedy = "if the cluster has it, say so under " + configKey(need.Type()) + " in .gitopsim.yaml; otherwise correct the reference"
	}
	return p
}

// configKey names the part of the configuration that can declare a thing of a type.
func configKey(t Type) string {
	return cmp.Or(map[Type]string{
		CRD: "assume.crds", Namespace: "assume.namespaces", Project: "assume.projects", Cluster: "clusters", NodePool: "assume.nodes",
	}[t], "assume.objects")
}
