// Package checker judges a history: which promises held, how stale reads got,
// and the few operations that prove each violation. It is a pure function of
// the history and the options, and names no system. docs/checks.md says what
// each check means.
package checker

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

// The time budget buys steps at a rate that a slow machine keeps up. Of those
// steps, a fraction again goes to work that no verdict waits for.
const (
	timePerStep  = 300 * time.Nanosecond
	measureShare = 4
	sideShare    = 50 // to measure staleness when nobody asked about it
	recheckShare = 200
)

// run is one call of Check.
type run struct {
	*index
	Options
	ctx      context.Context
	deadline time.Time
	key      *register.Key
	withheld []int32 // the reads of key that are ignored
	lags     lagTable
	tallies  []*tally
	findings map[findingGroup]*grouped
	// distinct counts the findings of each kind and node.
	distinct map[findingGroup]int
	// troubleFrom is when the machine first ran short of something.
	troubleFrom int64
	// steps is made when causes are first looked for.
	steps   []int32
	missing [2]missingKeys
	// ordinals is made when a scripted step is first named.
	ordinals map[int]int
	// createSolver is made when the creates of some key first need it.
	createSolver *register.Solver
	// The checks that are always on.
	phantoms, crashes, outcomes *tally
	// bug is the first disagreement between porcupine and the direct computation.
	bug string
}

// Check judges a history. If ctx ends first, what is left is inconclusive.
func Check(ctx context.Context, h *history.History, o Options) Result {
	if o.TimeBudget <= 0 {
		o.TimeBudget = DefaultTimeBudget
	}
	if o.MemoryBudget <= 0 {
		o.MemoryBudget = DefaultMemoryBudget
	}
	c := &run{
		index: newIndex(h), Options: o, ctx: ctx, deadline: time.Now().Add(o.TimeBudget),
		key: register.NewKey(h.Symbols() + 1), lags: lagTable{ops: h.Len()}, findings: map[findingGroup]*grouped{},
		distinct: map[findingGroup]int{},
	}
	c.setInitial(o.Initial)
	for _, name := range checkNames {
		if o.Checks.has(name) {
			c.addTally(name, false)
		}
	}
	c.phantoms, c.crashes, c.outcomes = c.addTally(phantomRead, true), c.addTally(crash, true), c.addTally(wrongOutcome, true)

	head := h.Header
	result := Result{
		Format: history.Format, Scenario: head.Scenario, System: head.System, Release: head.Release,
		Build: head.Build, Runtime: head.Runtime, Seed: head.Seed, Operations: h.Len(), Initial: o.Initial,
		Reasons: []string{}, Warnings: append([]string{}, h.Warnings...),
	}
	if head.Caveat != "" {
		result.Warnings = append(result.Warnings, head.Caveat)
	}
	c.findTrouble(&result)
	c.judgeEvents(&result)
	c.judgeKeys()
	c.judgeAtomic()
	result.Availability = c.judgeAvailability()
	c.judgeLatency(&result)
	c.judgeCounters()
	c.summarizeLags(&result)
	c.judgeFailures(&result)
	c.requireEvidence(&result)
	c.warnOfSuspensions(&result)
	result.Findings = c.listFindings()
	c.conclude(&result)
	return result
}

// judgeKeys takes each key through every check that looks at one key at a time.
// The order matters: a read that one check has reported is withheld from the
// later ones that would report it again under another name.
func (c *run) judgeKeys() {
	var (
		measurer  = c.newMeasurer()
		views     = c.newViewCheck()
		retention = c.newRetention()
		updates   = c.tallyOf(checkLostUpdates)
		staleness = c.newStaleness(checkStaleness, staleRead, c.Checks.staleness)
		linear    = c.newStaleness(checkLinearizable, notLinearizable, promise{})
	)
	for i := range c.keys {
		if c.ctx.Err() != nil {
			c.interrupt()
			return
		}
		k := &c.keys[i]
		c.load(k, c.key)
		c.withheld = c.withheld[:0]
		c.judgePhantoms(k)
		passesAt := measurer.measure(k)
		linear.judge(k, passesAt)
		views.judge(k)
		retention.judge(k)
		c.judgeUpdates(updates, k)
		staleness.judge(k, passesAt)
	}
	linear.settleDisputes()
	linear.judgeSets()
	staleness.settleDisputes()
	staleness.requireEveryNode()
}

func (c *run) interrupt() {
	c.lags.atLeast = true
	for _, t := range c.tallies {
		t.doubt("checking was interrupted")
	}
}

func (c *run) solver(share int64) *register.Solver {
	return &register.Solver{
		Steps: int64(c.TimeBudget/timePerStep) / share, Memory: c.MemoryBudget, Context: c.ctx, Deadline: c.deadline,
	}
}

// confirmer has a budget of its own, so that a spent one loses no witness.
func (c *run) confirmer() *register.Solver {
	return &register.Solver{
		Steps: 1_000_000, Memory: DefaultMemoryBudget,
		Context: context.WithoutCancel(c.ctx), Deadline: time.Now().Add(time.Minute),
	}
}

func (c *run) outOfBudget(t *tally, s *register.Solver, k *key) {
	t.doubt(fmt.Sprintf("porcupine ran out of its %s budget on key %s", s.Exhausted, c.word(k.name)))
}

func (c *run) disagree(check, key string) {
	if t := c.tallyOf(check); t != nil {
		t.broken = true
	}
	c.bug = cmp.Or(c.bug, fmt.Sprintf("The toolkit has a bug: porcupine and the direct computation disagree on %s of key %s. "+
		"Please report it, with this history.", check, clip(key)))
}

func (c *run) conclude(result *Result) {
	if c.h.Len() == 0 {
		result.Reasons = append(result.Reasons, "The history has no operations.")
	}
	for _, t := range c.tallies {
		check := c.settle(t)
		if check.Verdict == Inconclusive && c.h.Len() > 0 && !t.broken {
			result.Reasons = append(result.Reasons, fmt.Sprintf("The %s check is inconclusive: %s.", check.Name, check.Reason))
		}
		result.Checks = append(result.Checks, check)
	}
	switch {
	case c.bug != "":
		result.Verdict, result.Reasons = Inconclusive, append(result.Reasons, c.bug)
	case len(result.Findings) > 0:
		result.Verdict = Violated
	case len(result.Reasons) > 0:
		result.Verdict = Inconclusive
	default:
		result.Verdict = Held
	}
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
