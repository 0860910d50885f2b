package shrink

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/nemesis"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

const (
	// maxTranscript is the most operations, the latest, that one transcript has.
	maxTranscript = 2000
	// shortestGap is the least time between operations that becomes a sleep.
	shortestGap = 20 * time.Millisecond
	// improvisations is how many scripts are tried around one witness.
	improvisations = 40
)

// style is one way to write a history down as a sequential script. Each keeps
// the operations on the finding's key, and those that have no key.
type style struct {
	// whole starts at the history's first operation, not at the witness's.
	whole bool
	// byCall orders the operations by when they began, not by when they ended.
	byCall bool
	// others keeps one write of another key between any two steps that have no key.
	others bool
	faults bool
	// timed keeps the quiet stretches.
	timed bool
}

var (
	briefStyles = []style{{others: true}, {others: true, faults: true, byCall: true}}
	wholeStyles = []style{{whole: true, others: true, faults: true}, {whole: true, others: true, faults: true, byCall: true}}
	timedStyles = []style{{whole: true, others: true, faults: true, timed: true}}
)

// replayAsScript replaces workloads, schedules and races with what they did.
func (r *search) replayAsScript() {
	generates := slices.ContainsFunc(r.best.Draft.Lines(), func(s scenario.Step) bool { return s.Verb == "start" || s.Verb == "find-rate" || s.Verb == "chaos" })
	if r.best.Symptom.NeedsRecovery() || !generates && !r.best.Draft.Concurrent() {
		return
	}
	failures := slices.DeleteFunc(r.best.Failures(), func(f cases.Failure) bool { return f.Symptom != r.best.Symptom || len(f.Finding.Ops) == 0 })
	written := func(styles ...style) bool {
		return slices.ContainsFunc(styles, func(how style) bool {
			return slices.ContainsFunc(failures, func(f cases.Failure) bool { return r.accept(r.transcript(f, how)) })
		})
	}
	switch {
	case slices.ContainsFunc(r.best.History.Header.Nodes, func(n history.Node) bool { return n.Name == r.best.Finding.Node && n.SelfRefreshing }):
		_ = written(briefStyles[0]) || written(timedStyles...)
	case generates:
		_ = written(briefStyles...) || slices.ContainsFunc(failures, r.fillWitness) || written(wholeStyles...) || written(timedStyles...)
	default:
		written(wholeStyles...)
	}
}

// fillWitness keeps the witness, and fills its gaps at random with the run's steps
// that have no key. A history does not say in which order overlapping calls took
// effect, nor what the system did unasked, so its own order may not fail again.
func (r *search) fillWitness(f cases.Failure) bool {
	var witness []scenario.Step
	fillers := slices.Clone(r.Grammar.Unasked)
	for _, op := range r.relevant(f, style{whole: true}) {
		switch s, ok := r.step(op); {
		case !ok || op.Fault:
		case slices.Contains(f.Finding.Ops, op.ID):
			witness = append(witness, s)
		case r.Grammar.Keys(s) == nil && !slices.ContainsFunc(fillers, func(old scenario.Step) bool { return old.String() == s.String() }):
			fillers = append(fillers, s)
		}
	}
	random := rand.New(rand.NewPCG(uint64(r.runs), 0))
	for n := 0; n < improvisations && fillers != nil; n++ {
		d := scenario.Draft{Root: f.Draft.Root}
		for i, s := range witness {
			for range min(i, 1) * random.IntN(4) {
				d.Steps = append(d.Steps, fillers[random.IntN(len(fillers))])
			}
			d.Steps = append(d.Steps, s)
		}
		if r.accept(d) {
			return true
		}
	}
	return false
}

// replaceWithEffects writes each call that has one, such as a commit, as that effect.
func (r *search) replaceWithEffects() {
	h, effects := r.best.History, map[string][]scenario.Step{}
	for i := range h.Len() {
		op := h.Op(i)
		if at, ok := h.Index(op.PartOf); ok && op.PartOf != 0 && !op.Audit {
			s, _ := r.step(op)
			effects[string(h.Kind(at))] = append(effects[string(h.Kind(at))], s)
		}
	}
	r.accept(r.best.Draft.Edit(func(_ int, s scenario.Step) []scenario.Step {
		if left := effects[s.Verb]; len(left) > 0 {
			s, effects[s.Verb] = left[0], left[1:]
		}
		return []scenario.Step{s}
	}))
}

func (r *search) transcript(f cases.Failure, how style) scenario.Draft {
	d, key := scenario.Draft{Root: f.Draft.Root}, f.Finding.Key
	down := map[string]string{} // by node, the fault that keeps it from answering
	otherKept, clock := false, int64(0)
	for _, op := range r.relevant(f, how) {
		s, ok := r.step(op)
		keys := r.Grammar.Keys(s)
		other := keys != nil && !slices.Contains(keys, key) && !slices.Contains(f.Finding.Ops, op.ID)
		switch {
		case !ok, other && (otherKept || !how.others), !op.Fault && down[op.Node] != "":
			continue
		case op.Fault && !how.faults:
			if !op.Opens {
				continue
			}
		case op.Kind == "kill" || op.Kind == "shutdown":
			down[op.Node] = "kill"
		case op.Kind == "pause":
			down[op.Node] = s.Verb
		case op.Fault && down[op.Node] == nemesis.Undoes(s.Verb):
			delete(down, op.Node)
		}
		if d.Steps == nil {
			clock = op.Call
		}
		if gap := time.Duration(op.Call - clock).Round(time.Millisecond); how.timed && gap >= shortestGap {
			d.Steps = append(d.Steps, scenario.Step{Verb: "sleep", Args: []string{gap.String()}})
			clock = op.Call
		}
		d.Steps, otherKept = append(d.Steps, s), other || otherKept && (keys != nil || r.Grammar.Reads(s))
	}
	d.Steps = d.Steps[max(0, len(d.Steps)-maxTranscript):]
	return d
}

// relevant returns, in order, what took effect up to the end of the witness, on
// the nodes that matter. Of the reads, it keeps those of the witness.
func (r *search) relevant(f cases.Failure, how style) (ops []history.Op) {
	last, _ := f.Last()
	end := *cmp.Or(last.Return, &last.Call)
	from := 0
	if !how.whole {
		from, _ = f.History.Index(slices.Min(f.Finding.Ops))
	}
	for i := from; i < f.History.Len() && f.History.Row(i).Call <= end; i++ {
		op := f.History.Op(i)
		witness := slices.Contains(f.Finding.Ops, op.ID)
		read := op.Kind == history.Get || op.Kind == history.Scan
		// Another node of the finding's role is a bystander, unless it writes.
		bystander := op.Node != f.Finding.Node && grammar.Role(op.Node) == f.Symptom.Role && op.Key == "" && op.Items == nil && op.Peer == ""
		if op.Audit { // the shorter run has an audit of its own
			continue
		}
		if witness || op.PartOf == 0 && op.Outcome == history.OK && !read && !bystander {
			ops = append(ops, op)
		}
	}
	at := func(op history.Op) int64 {
		if op.ID == last.ID {
			return end + 1
		} else if how.byCall || op.Fault || op.Return == nil {
			return op.Call
		}
		return min(end, *op.Return)
	}
	slices.SortStableFunc(ops, func(a, b history.Op) int { return cmp.Compare(at(a), at(b)) })
	return ops
}

// step writes an operation as a line, if there is a verb for it.
func (r *search) step(op history.Op) (scenario.Step, bool) {
	s := scenario.Step{Verb: string(op.Kind), Args: []string{op.Node}}
	if op.Fault {
		if op.Peer != "" {
			s.Args = append(s.Args, op.Peer)
		}
		for _, arg := range op.Args {
			if name, value, isParam := strings.Cut(arg, "="); op.Undoes != 0 && !op.Opens || name == "as" {
				continue
			} else if isParam {
				s.Params = append(s.Params, scenario.Param{Name: name, Value: value})
			} else {
				s.Args = append(s.Args, arg)
			}
		}
		return s, true
	}
	v, ok := r.Grammar.Verb(s.Verb)
	switch v.Operands {
	case cluster.Words, cluster.Keys:
		s.Args = append(s.Args, op.Args...)
	case cluster.Key, cluster.KeyValue:
		s.Args = append(s.Args, op.Key)
	case cluster.Prefix:
		if op.Prefix != "" {
			s.Args = append(s.Args, op.Prefix)
		}
	case cluster.Steps:
		for _, step := range op.Steps {
			s.Args = append(s.Args, step.Operand())
		}
	case cluster.Items:
		for _, item := range op.Items {
			if item.Value == nil {
				item.Key = "-" + item.Key
			}
			s.Args = append(s.Args, item.Key)
		}
	}
	if op.Size > 0 {
		s.Params = append(s.Params, scenario.Param{Name: "value-size", Value: strconv.Itoa(op.Size)})
	}
	if op.Fresh {
		s.Params = append(s.Params, scenario.Param{Name: "fresh", Value: "true"})
	}
	return s, ok && s.Verb != "await"
}
