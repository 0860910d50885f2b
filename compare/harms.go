package compare

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
)

// Measure is what the damage of a Difference is counted in.
type Measure string

// The measures. The empty one counts only the runs that showed something.
const (
	Keys        Measure = "keys"
	Members     Measure = "members"
	Operations  Measure = "operations"
	Nanoseconds Measure = "ns"
)

const crash = "crash"

// lostForGood is a further signature of a write that is gone, which is worse than one that is late.
const lostForGood = "lost for good"

// Faults are allowed to fail some operations and to stop a node for a moment, and
// reads are allowed to lag. Less than this is too little to tell two sides apart.
const (
	slightTime         = 250 * time.Millisecond
	slightFailures     = 10
	slightFailureShare = 0.05
)

// subject is a thing that can go wrong. It never names a key, a node or a step, since
// which of those happens to show a bug is no difference between two sides.
type subject struct {
	// kind is a kind of finding on a role, or some damage of the whole run.
	kind string
	// signature, unless empty, narrows it to the findings that probably have one cause.
	signature string
}

func subjectOf(f checker.Finding) subject {
	if role := cmp.Or(f.Role, f.Node); role != "" {
		return subject{f.Kind + " on " + role, f.Signature}
	}
	return subject{f.Kind, f.Signature}
}

// harm is one measure of one subject, in each run of two sides.
type harm struct {
	subject
	measure Measure
	// what names the subject for a reader.
	what string
	// amounts has the runs of the side under test, and then those of the other side.
	amounts []float64
	// dirs has the folder of each side's first run that showed it.
	dirs [2]string
	// slight is added to both sides before their ratio is taken.
	slight float64
	// ofRun is true for the damage of a whole run, which need not break any check.
	ofRun bool
}

// tally gathers the harms of two sides, in the order in which they are met.
type tally struct {
	runs []checker.Result
	// here is how many of runs, from the start, are of the side under test.
	here  int
	harms []*harm
	// unsized has the kinds of which only their presence can be compared.
	unsized map[string]bool
}

func harmsOf(here, there []checker.Result) []*harm {
	t := tally{runs: slices.Concat(here, there), here: len(here), unsized: map[string]bool{}}
	// What an audit found says nothing against a run that ended without looking.
	unaudited := slices.ContainsFunc(t.runs, func(r checker.Result) bool { return r.Audit == nil && len(r.Reasons) == 0 })
	for i := range t.runs {
		for _, f := range t.runs[i].Findings {
			if !f.Audit || !unaudited {
				t.addFinding(i, f)
			}
		}
	}
	for i := range t.runs {
		t.addDamage(i)
	}
	// A result that was kept without its history by an earlier release has no sizes.
	sized := !slices.ContainsFunc(t.runs, func(r checker.Result) bool { return r.Damage == nil })
	return slices.DeleteFunc(t.harms, func(h *harm) bool { return !h.isPresence() && (!sized || t.unsized[h.kind]) })
}

// isPresence reports whether the harm is only that a kind of finding appeared on a role.
func (h *harm) isPresence() bool { return h.measure == "" && h.signature == "" }

func (t *tally) addFinding(run int, f checker.Finding) {
	exact := subjectOf(f)
	broad := subject{kind: exact.kind}
	// How many operations fail on a node that crashed says only how early it crashed.
	crashed := slices.ContainsFunc(t.runs[run].Findings, func(other checker.Finding) bool { return other.Kind == crash && other.Node == f.Node })
	if f.Kind == crash && slices.ContainsFunc(t.runs[run].Findings, func(step checker.Finding) bool { return step.Kind == crash && f.Repeats(step) }) {
		return // the audit restarted the node, which was one more try at the same bug
	}
	if crashed && f.Kind != crash && f.Keys == 0 {
		t.unsized[exact.kind] = true
	}
	subjects := slices.Compact([]subject{broad, exact})
	if f.Lost {
		subjects = append(subjects, subject{exact.kind, lostForGood})
	}
	for _, s := range subjects {
		what := s.kind
		if s == exact && s.signature != "" && len(f.Steps) > 0 {
			what += " at " + f.Steps[0]
		} else if s.signature != "" {
			what += " (" + s.signature + ")"
		}
		t.find(run, harm{subject: s, what: what}).amounts[run] = 1
		t.find(run, harm{subject: s, what: what, measure: Keys}).amounts[run] += float64(f.Keys)
		t.find(run, harm{subject: s, what: what, measure: Members}).amounts[run] += float64(f.Members)
		t.find(run, harm{subject: s, what: what, measure: Operations}).amounts[run] += float64(f.Count)
	}
}

func (t *tally) addDamage(run int) {
	r := &t.runs[run]
	if r.Damage == nil {
		return
	}
	add := func(what string, measure Measure, amount, slight float64) {
		if amount > 0 {
			h := t.find(run, harm{subject: subject{kind: what}, what: what, measure: measure, ofRun: true})
			h.amounts[run], h.slight = amount, max(h.slight, slight)
		}
	}
	issued := 0
	for _, l := range r.Latency {
		issued += l.Count
	}
	add("failures", Operations, float64(r.Damage.Failed), max(slightFailures, slightFailureShare*float64(issued)))
	add("time unavailable", Nanoseconds, float64(r.Damage.UnavailableNS), float64(slightTime))
	tooStale := slices.ContainsFunc(r.Findings, func(f checker.Finding) bool { return f.Check == "staleness" })
	if tooStale && r.StalenessNS != nil {
		add("staleness", Nanoseconds, float64(*r.StalenessNS), float64(slightTime))
	}
}

// find returns the harm that has h's subject and measure, and notes that a run shows it.
func (t *tally) find(run int, h harm) *harm {
	i := slices.IndexFunc(t.harms, func(old *harm) bool { return old.subject == h.subject && old.measure == h.measure })
	if i < 0 {
		h.amounts = make([]float64, len(t.runs))
		i, t.harms = len(t.harms), append(t.harms, new(h))
	}
	dir := &t.harms[i].dirs[0]
	if run >= t.here {
		dir = &t.harms[i].dirs[1]
	}
	*dir = cmp.Or(*dir, t.runs[run].Dir)
	return t.harms[i]
}

// typical stands for a side's amounts. It is a geometric mean, so that one run far
// out does not speak for the side, and each amount is raised by unit to allow for zeros.
func typical(amounts []float64, unit float64) float64 {
	if slices.Min(amounts) == slices.Max(amounts) {
		return amounts[0]
	}
	var sum float64
	for _, amount := range amounts {
		sum += math.Log1p(amount / unit)
	}
	return unit * math.Expm1(sum/float64(len(amounts)))
}
