package export

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/keys"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
	"github.com/stalemate-dev/stalemate/workloads"
)

// Past these limits a program is no longer a report that anyone reads.
const (
	maxSteps      = 5000
	maxLoadedKeys = 100_000
)

const (
	await history.Kind = "await"
	// awaitSlack is added to the time that an await took, since another machine may be slower.
	awaitSlack = 250 * time.Millisecond
)

// takenSteps lists what a failure's trial did, with no tests yet. Of the audit it has only what the finding needs.
func takenSteps(t cases.Failure) (steps []cluster.TakenStep, err error) {
	h, verbs, shortest := t.History, t.Job.Verbs(), shortestSleep(t.Trial)
	places := map[int64]int{}
	var ended int64
	for i := 0; i < h.Len(); i++ {
		op := h.Op(i)
		if op.PartOf != 0 || op.Kind.IsMark() || op.Return == nil || op.Audit && !needs(t, op) {
			continue
		}
		s := cluster.TakenStep{Line: op, Request: cluster.Request{Op: op}}
		// An audit may have waited for a node that is allowed to lag.
		gap := time.Duration(op.Call - ended)
		if slept := shortest > 0 && gap >= shortest || op.Audit && gap >= awaitSlack; slept && steps != nil {
			s.Sleep = gap.Truncate(time.Millisecond)
		}
		call, called := t.Calls.Of(op.ID)
		switch ended = max(ended, *op.Return); {
		case op.Fault:
			s.Request = lineRequest(op, verbs)
		case op.Kind == await:
			s, i = lastPoll(h, i, s)
			s.Params = lineRequest(s.Line, verbs).Params
		case op.Kind == history.LoadKeys:
			s.Request, err = loadRequest(op, call)
		case called:
			s.Request, err = callRequest(op, call)
		}
		if err != nil {
			return nil, err
		}
		if places[s.Line.ID], steps = len(steps), append(steps, s); len(steps) > maxSteps {
			return nil, fmt.Errorf("it takes more than %d steps", maxSteps)
		}
	}
	for i := range h.Len() {
		if h.Row(i).Part() {
			part := h.Op(i)
			if at, found := places[part.PartOf]; found && steps[at].Line.Kind != history.LoadKeys {
				steps[at].Parts = append(steps[at].Parts, part)
			}
		}
	}
	return steps, nil
}

// needs reports whether a finding rests on an operation of an audit: one that heals, or one of its witness.
func needs(f cases.Failure, op history.Op) bool {
	return f.Finding.Kind != "" && (op.Fault || op.Opens || slices.Contains(f.Finding.Ops, op.ID))
}

// shortestSleep tells a sleep from the harness's own gaps. It is 0 if the draft never sleeps.
func shortestSleep(t cases.Trial) (shortest time.Duration) {
	for _, line := range t.Draft.Lines() {
		if line.Verb == "sleep" {
			if d, err := time.ParseDuration(line.Args[0]); err == nil && (shortest == 0 || d < shortest) {
				shortest = d
			}
		}
	}
	return shortest
}

// callRequest undoes what the system's annotations and the answer changed in a line.
func callRequest(op history.Op, call workloads.Call) (cluster.Request, error) {
	req, err := call.Check()
	req.ID, req.Size, req.From = op.ID, op.Size, op.From
	switch call.Verb.Operands {
	case cluster.KeyValue:
		req.Value = op.Value
	case cluster.Items:
		req.Items = op.Items
	case cluster.Steps:
		req.Steps = op.Steps
	}
	return req, err
}

// lineRequest takes the parameters back out of the arguments in a line of the history.
func lineRequest(op history.Op, verbs script.Verbs) cluster.Request {
	req := cluster.Request{Op: op}
	req.Args = nil
	v, _ := verbs.Find(string(op.Kind))
	for _, arg := range op.Args {
		name, text, _ := strings.Cut(arg, "=")
		if at := slices.IndexFunc(v.Params, func(p cluster.Param) bool { return p.Name == name && name != arg }); at >= 0 {
			value, _ := verbs.Vocabulary().Parse(v.Params[at], text) // it was parsed before the run
			req.Params = append(req.Params, value)
		} else {
			req.Args = append(req.Args, arg)
		}
	}
	return req
}

func loadRequest(op history.Op, call workloads.Call) (cluster.Request, error) {
	size, _ := strconv.Atoi(op.Args[0]) // the history's reader has checked both
	first, _ := strconv.Atoi(op.Args[1])
	if size > maxLoadedKeys {
		return cluster.Request{}, fmt.Errorf("it loads more than %d keys", maxLoadedKeys)
	}
	req := cluster.Request{Op: history.Op{ID: op.ID, Node: op.Node, Kind: history.Batch, Size: op.Size}, Params: call.Params}
	space := keys.Space{Stems: op.Args[2:], Size: size}
	for n := range size {
		req.Items = append(req.Items, history.Item{Key: space.Name(n), Value: new(strconv.Itoa(first + n))})
	}
	return req, nil
}

// lastPoll writes the await at i as a sleep and its last get, and returns where that is.
func lastPoll(h *history.History, i int, s cluster.TakenStep) (cluster.TakenStep, int) {
	wait := s.Line
	for at := i + 1; at < h.Len() && h.Row(at).Call <= *wait.Return; at++ {
		if h.Kind(at) == history.Get {
			s.Line, i = h.Op(at), at
		}
	}
	s.Request = cluster.Request{Op: history.Op{ID: s.Line.ID, Node: wait.Node, Kind: history.Get, Key: wait.Key}}
	s.Sleep += time.Duration(*wait.Return-wait.Call).Truncate(time.Millisecond) + awaitSlack
	return s, i
}
