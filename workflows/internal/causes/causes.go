// Package causes says when two failures are one bug. It runs nothing.
//
// A Cause is what is known of one failure: what went wrong, the Needs of its shrunk case, where it
// crashed, and which release ends it. Covers compares two causes. Listed has the bugs that named
// scenarios list under "known:", and finds the Bug of which a cause is a form.
package causes

import (
	"cmp"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// NoRelease is the EndedBy of a failure that the newest release has too.
const NoRelease = "none"

// wrongRead stands for each of wrongReads. They all say that a read missed a write, and which
// of them a case gets depends on what else it had read.
const wrongRead = "wrong read"

// A stale or lost read often breaks other checks too. Those findings are its echoes.
var (
	echoed     = []string{"stale-read", "lost-read"}
	echoes     = []string{"not-linearizable", "backward-read", "views-disagree", "torn-batch", "unrepeatable-read"}
	wrongReads = slices.Concat(echoed, echoes, []string{"lost-update"})
)

// SourceOfEcho returns the failure that f may only echo. If f is a bug of its own, it
// will show in some other case, alone.
func SourceOfEcho(f cases.Failure) (cases.Failure, bool) {
	for _, source := range f.Failures() {
		echo := slices.Contains(echoes, f.Symptom.Kind) && slices.Contains(echoed, source.Symptom.Kind)
		if echo && source.Finding.Node == f.Finding.Node && (source.Symptom.Worse || !f.Symptom.Worse) {
			return source, true
		}
	}
	return f, false
}

func effectOfKind(kind string) string {
	switch {
	case slices.Contains(wrongReads, kind):
		return wrongRead
	case kind == cases.DamagedData: // it is the same error, from a step that was free to fail
		return cases.WrongOutcome
	}
	return kind
}

// Effect is what a failure looks like from outside, whatever led to it.
type Effect struct {
	Kind, Role string
	// Verb is the operation that had a wrong outcome, or during which the node crashed.
	Verb string
	// Error is the system's own words for a wrong outcome, if it gave any.
	Error string
}

// EffectOf returns a failure's effect.
func EffectOf(f cases.Failure) Effect {
	e := Effect{Kind: effectOfKind(f.Symptom.Kind), Role: f.Symptom.Role, Verb: f.Symptom.Verb}
	if f.Symptom.HasMessage() {
		e.Error = f.Symptom.Error
	}
	if e.Kind == cases.Crash {
		e.Verb = f.CrashedDuring()
	}
	return e
}

// Cause is what is known of why a case fails.
type Cause struct {
	Effect
	Needs Needs
	// KeyKind is that of the finding's key, in a system that has several.
	KeyKind string
	// Minimal says that the case needs all of Needs. Otherwise it only has them.
	Minimal bool
	// Site names the innermost functions of a crash, or is empty if it has no stack.
	Site string
	// EndedBy is the first later release on which the case was seen to hold, or NoRelease. It is empty if that is not known.
	EndedBy string
	// Worse says that the other side of a comparison does not have the failure.
	Worse bool
	// Bug is the listed bug of which the failure is a form, or nil. Known says that the release is expected to have it.
	Bug   *Bug
	Known bool
}

// Of returns what a failure itself says of its cause.
func Of(g grammar.Grammar, f cases.Failure) Cause {
	return Cause{Effect: EffectOf(f), Needs: NeedsOf(g, f.Draft), KeyKind: g.KindOf(f.Finding.Key), Worse: f.Symptom.Worse}
}

// electionBefore is how long before a failure a change of leader may have led to it. One is recorded up to electionLag late.
const electionBefore, electionLag = 5 * time.Second, time.Second

// OfElection returns the cause of a failure that needs only the steps which the system takes by
// itself, if its history shows a change of leader just then. No change of leader may lose a write.
func OfElection(g grammar.Grammar, f cases.Failure) (c Cause, shown bool) {
	last, found := f.Last()
	for i := 0; found && !f.Finding.Lost && i < f.History.Len(); i++ {
		if f.History.Kind(i) != history.LeaderChange {
			continue
		}
		change := f.History.Op(i)
		since := time.Duration(last.Call - change.Call)
		first := len(f.Began) > 0 && change.Call < f.Began[0] // the first leaders are recorded before the first step
		unasked := slices.ContainsFunc(g.Unasked, func(s scenario.Step) bool { return grammar.Role(g.Node(s)) == grammar.Role(change.Node) })
		shown = shown || unasked && !first && since > -electionLag && since < electionBefore
	}
	f.Draft = scenario.Draft{Root: f.Draft.Root, Steps: g.Unasked}
	return Of(g, f), shown
}

// hasFix reports whether some release was seen to end the failure.
func (c Cause) hasFix() bool { return c.EndedBy != "" && c.EndedBy != NoRelease }

// differ reports whether two facts are both known, and are not the same.
func differ(a, b string) bool { return a != "" && b != "" && a != b }

// Covers reports whether other is one more way to the bug that c shows.
func (c Cause) Covers(other Cause) bool {
	switch {
	case c.Worse != other.Worse, differ(c.EndedBy, other.EndedBy), differ(c.KeyKind, other.KeyKind), (c.Kind == cases.Crash) != (other.Kind == cases.Crash):
		return false
	case c.Bug != nil && other.Bug != nil:
		return c.Bug.ID == other.Bug.ID && c.Known == other.Known
	case c.Site != "" && other.Site != "":
		return c.Site == other.Site
	case c.Known != other.Known:
		return false
	case c.Error != "" && c.Error == other.Error && c.Role == other.Role:
		return true
	case c.Effect == other.Effect && c.Kind == cases.Crash && !c.Minimal && !other.Minimal:
		return true // neither came again, so the operation in flight is all that says where they crashed
	case !c.Minimal || !c.Needs.foundIn(other.Needs):
		return false
	case c.Needs.hasSetting():
		return true
	case c.Needs.specific(), c.Needs.count(step) > 0 && c.EndedBy == other.EndedBy && c.hasFix():
		return c.Kind == other.Kind
	}
	// Many bugs need only a common step, such as a flush. So a failure that needs more than c does is taken for another bug.
	return c.Effect == other.Effect && (!other.Minimal || slices.Equal(c.Needs.Names(), other.Needs.Names()))
}

// Plainer reports whether c shows a bug with less than other does, or alone has its name.
func (c Cause) Plainer(other Cause) bool {
	if (c.Bug == nil) != (other.Bug == nil) {
		return c.Bug != nil
	}
	if c.Minimal != other.Minimal {
		return c.Minimal
	}
	return cmp.Or(len(c.Needs)-len(other.Needs), c.Needs.count(write)-other.Needs.count(write)) < 0
}

// Place says where a new cause belongs among groups, each of which is given by its plainest cause. It
// joins the group at parent, unless that is -1. It also shows that the groups at merged are ways to its bug.
//
// A cause that needs all that two groups do may be a way to either, and so says nothing of the other.
func Place(c Cause, groups []Cause) (parent int, merged []int) {
	parent = -1
	for i, g := range groups {
		if g.Covers(c) && (parent < 0 || len(g.Needs) > len(groups[parent].Needs)) {
			parent = i
		}
	}
	if parent >= 0 && !c.Plainer(groups[parent]) {
		return parent, nil
	}
	for i, g := range groups {
		taken := func(j int) bool { return groups[j].excludes(g) }
		if c.Covers(g) && !slices.ContainsFunc(merged, taken) {
			merged = append(merged, i)
		}
	}
	if merged != nil {
		return -1, merged
	}
	return parent, nil
}

// excludes reports whether two causes are certainly two bugs.
func (c Cause) excludes(other Cause) bool {
	return differ(c.EndedBy, other.EndedBy) || differ(c.Site, other.Site) || c.Bug != nil && other.Bug != nil && c.Bug.ID != other.Bug.ID
}
