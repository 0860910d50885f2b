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

// findTrouble sets troubleFrom to the call of the first operation that met a
// shortage which no fault injected.
func (c *run) findTrouble() {
	if c.troubleFrom = math.MaxInt64; !c.hasFailures {
		return
	}
	injected := c.injectedShortages()
	for i := range c.h.Len() {
		if c.h.Row(i).Outcome() == history.OK {
			continue
		}
		op := c.h.Op(i)
		// An operation can meet a fault that was injected while it was in flight.
		met := func(s shortage) bool {
			from, ok := injected[s]
			return tellsOf(op.Error, []shortage{s}) && (!ok || max(op.Call, c.h.Row(i).Return) < from)
		}
		if op.Error == "" || !slices.ContainsFunc(shortages, met) {
			continue
		}
		c.machineFailures++
		if c.machineFailures == 1 {
			c.troubleFrom, c.result.MachineTrouble = op.Call, clipTo(op.Error, maxError)
		}
	}
}

// claimSoundMachine requires that the machine ran short of nothing.
func (c *run) claimSoundMachine() {
	if c.machineFailures > 0 {
		c.result.addReason(fmt.Sprintf("The machine, not the system, failed %s", counted(c.machineFailures, "operation")), c.result.MachineTrouble)
	}
}

// injectedShortages returns when a fault first injected each.
func (c *run) injectedShortages() map[shortage]int64 {
	from := map[shortage]int64{}
	for i := range c.h.Len() {
		r := c.h.Row(i)
		if !r.Fault() || r.Outcome() != history.OK {
			continue
		}
		args := strings.ToLower(strings.Join(c.h.Op(i).Args, " "))
		for _, s := range shortages {
			if _, earlier := from[s]; !earlier && strings.Contains(args, "error="+s.errno) {
				from[s] = r.Call
			}
		}
	}
	return from
}

// afterShortage reports whether the machine was in trouble by the time that an
// operation ended. Its failure may then be a consequence, whatever its error says.
func (c *run) afterShortage(r *history.Row) bool {
	return max(r.Call, r.Return) >= c.troubleFrom
}
