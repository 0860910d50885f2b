package checker

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/history"
)

// shortage is something that a machine can run out of.
type shortage struct{ errno, text string }

var shortages = []shortage{
	{"enospc", "no space left on device"}, {"edquot", "disk quota exceeded"},
	{"emfile", "too many open files"}, {"enfile", "too many open files in system"},
	{"enomem", "cannot allocate memory"},
}

// MachineTrouble reports whether an error's text says that the machine ran out
// of disk space, open files or memory, which is no fault of the system under test.
func MachineTrouble(errorText string) bool { return tellsOf(errorText, shortages) }

func tellsOf(errorText string, list []shortage) bool {
	text := strings.ToLower(errorText)
	return slices.ContainsFunc(list, func(s shortage) bool { return strings.Contains(text, s.text) })
}

// troubleWatch looks for the machine's troubles in a history's errors.
type troubleWatch struct {
	// unexplained are the shortages that no fault has injected so far.
	unexplained []shortage
	first       history.Op
	count       int
}

// findTrouble sets troubleFrom to the call of the first operation that met a
// shortage which no fault injected.
func (c *run) findTrouble() {
	w := troubleWatch{unexplained: slices.Clone(shortages)}
	for i := 0; c.hasFailures && i < c.h.Len(); i++ {
		if r := c.h.Row(i); r.Fault() || r.Outcome() != history.OK {
			w.see(c.h.Op(i))
		}
	}
	if c.troubleFrom = math.MaxInt64; w.count > 0 {
		c.troubleFrom, c.result.MachineTrouble = w.first.Call, clipTo(w.first.Error, maxError)
		c.result.addReason(fmt.Sprintf("The machine, not the system, failed %s", counted(w.count, "operation")), c.result.MachineTrouble)
	}
}

func (w *troubleWatch) see(op history.Op) {
	if op.Fault && op.Outcome == history.OK {
		args := strings.ToLower(strings.Join(op.Args, " "))
		w.unexplained = slices.DeleteFunc(w.unexplained, func(s shortage) bool { return strings.Contains(args, "error="+s.errno) })
	} else if op.Error != "" && tellsOf(op.Error, w.unexplained) {
		if w.count++; w.count == 1 {
			w.first = op
		}
	}
}

// afterShortage reports whether the machine was in trouble by the time that an
// operation ended. Its failure may then be a consequence, whatever its error says.
func (c *run) afterShortage(r *history.Row) bool {
	return max(r.Call, r.Return) >= c.troubleFrom
}
