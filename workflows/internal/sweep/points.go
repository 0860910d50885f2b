package sweep

import (
	"path"
	"regexp"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/nemesis"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
)

// place is one fault at one call. The call is the nth of its sort on a file that
// matches the pattern, counted from the start of a step.
type place struct {
	step                       int
	fault, node, call, pattern string
	nth                        int
	// late says that a background thread made the call, after the step had returned.
	late bool
}

type point struct {
	place
	outcome reports.PointOutcome
}

// tracedCall is a file call, and the step during or after which it was made.
type tracedCall struct {
	cluster.FileCall
	node string
	step int
	late bool
}

// callsByStep takes, for each step, the line at which it starts and that of the
// pause after it. The last pair's second line ends the scenario proper.
func callsByStep(t cases.Trial, starts []stepLines) (calls []tracedCall) {
	step := 0
	for i := range t.History.Len() {
		if t.History.Kind(i) != history.FileCall {
			continue
		}
		op := t.History.Op(i)
		call, _ := nemesis.TracedCall(op)
		// The agent's clock is mapped to ours, so a step is taken to begin in the middle of the pause before it.
		at := op.Call + int64(pause/2)
		for step < len(starts) && at >= t.Began[starts[step].after] {
			step++
		}
		if step < len(starts) {
			calls = append(calls, tracedCall{call, op.Node, step, op.Call > t.Began[starts[step].pause]})
		}
	}
	return calls
}

var (
	numbers  = regexp.MustCompile(`\d+`)
	globMeta = regexp.MustCompile(`[*?[\\]`)
)

// patternOf leaves a name's numbers open, since they change as a case is shrunk.
func patternOf(file string) string {
	return numbers.ReplaceAllString(globMeta.ReplaceAllString(file, `\$0`), "*")
}

// pointsOf lists the faults to try, in order of call.
func (s *sweep) pointsOf(calls []tracedCall) (points []point) {
	add := func(fault string, at place) {
		at.fault = fault
		points = append(points, point{place: at})
	}
	type source struct{ node, call string }
	type disk struct {
		node  string
		state int64
	}
	// Of the calls that leave one durable state, the last comes when most has been promised.
	last, inRange := map[disk]int{}, func(c tracedCall) bool { return c.step+1 >= s.First && c.step < s.Last }
	for i, c := range calls {
		if inRange(c) && c.Durable != 0 && s.layout.DiskWriters[c.node] == "" {
			last[disk{c.node, c.Durable}] = i + 1
		}
	}
	var earlier map[source][]string // the files of the step's calls so far
	for i, c := range calls {
		if i == 0 || c.step != calls[i-1].step {
			earlier = map[source][]string{}
		}
		at := place{step: c.step, node: c.node, call: c.Sort.String(), pattern: patternOf(c.File), late: c.late}
		from := source{c.node, at.call}
		earlier[from] = append(earlier[from], c.File)
		for _, file := range earlier[from] {
			if matches, _ := path.Match(at.pattern, file); matches {
				at.nth++
			}
		}
		for _, fault := range s.Faults {
			if inRange(c) && (fault != powerCut || last[disk{c.node, c.Durable}] == i+1) {
				add(fault, at)
			}
			if inRange(c) && fault == hold {
				add(holdAndKill, at)
			}
		}
	}
	// The last step's promises are tested by a cut that comes after it.
	for _, node := range s.layout.Nodes {
		if slices.Contains(s.Faults, powerCut) && s.layout.DiskWriters[node.Name] == "" {
			add(powerCut, place{step: s.Last - 1, node: node.Name})
		}
	}
	return points
}
