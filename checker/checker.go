// Package checker judges a history: which checks held, how stale reads got, and the few
// operations that prove each violation. It is a pure function of the history and the options,
// and names no system. docs/reference/checks.md says what each check means.
//
// ParseChecks makes Checks, which go into Options. Check returns a Result with a CheckResult
// for each check, and a Finding for each group of violations.
//
// Inside, table.go lists the checks, and each is declared in a file of its own. A run is one
// call of Check. Its index arranges the history by key and by node. Each check has a
// checkState, in which it notes the operations that it judged and any reason to be
// inconclusive. A check calls run.report for each offending operation, and gives an example
// if that is the worst so far. Last, green.go gives the verdict, from the evidence that the history has.
//
// Under internal, register decides one key, isolation judges transactions, timing sums up latencies,
// and rule reads the values of checks.
package checker

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/checker/internal/isolation"
	"github.com/stalemate-dev/stalemate/checker/internal/timing"
	"github.com/stalemate-dev/stalemate/internal/words"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/memory"
)

// The time budget is converted to steps of porcupine's model, at a rate that a slow machine
// can keep up. Work that does not decide a verdict gets an extra budget: those steps divided
// by its share.
const (
	timePerStep  = 300 * time.Nanosecond
	measureShare = 4
	sideShare    = 50 // to measure staleness when nobody asked about it
	recheckShare = 200
)

// smallHistory is the most operations that cannot need much memory to search.
const smallHistory = 200

// run is one call of Check.
type run struct {
	*index
	Options
	ctx      context.Context
	deadline time.Time
	key      *register.Key
	hidden   []int32 // the reads of key that are ignored
	lags     lagTable
	states   []*checkState
	findings map[findingKey]*violations
	// distinct counts the findings of each kind and node.
	distinct map[findingKey]int
	// troubleFrom is when the machine first ran short of something.
	troubleFrom int64
	// cachedSteps is the result of systemSteps.
	cachedSteps []int32
	// missing is indexed as missingOf says.
	missing [2]missingKeys
	// ordinals caches ordinal, by operation.
	ordinals map[int]int
	// passesAt is a bound under which a search has passed the loaded key, or Never.
	passesAt int64
	timings  *timing.Summary
	result   *Result
	// lists caches analyzeLists.
	lists *isolation.Report
	// The checks that are always on.
	phantoms, crashes, outcomes *checkState
	// bug is the first disagreement between porcupine and the direct computation.
	bug string
	// void is why the history is no evidence, if it says so.
	void string
	// lastLine is the line that says how the run ended, or -1.
	lastLine int
	// judging is the key that the checks are looking at, or nil if they look at none.
	judging      *key
	disturbances []disturbance
	// terms caches termsOf, by role.
	terms map[string][]term
	// failing are the series with failures. excuseAt has the index of each excuse in the result.
	failing  []*opSeries
	excuseAt map[excuseKey]int
	// damagedKeys has the keys of all findings.
	damagedKeys map[history.Symbol]bool
	// wrongInSteps has the keys for which a node gave a wrong answer before the audit.
	wrongInSteps map[nodeKey]bool
	// machineFailures counts the operations that met a shortage.
	machineFailures int
}

// Check judges a history. If ctx ends first, what is left is inconclusive.
func Check(ctx context.Context, h *history.History, o Options) Result {
	if o.TimeBudget <= 0 {
		o.TimeBudget = defaultTimeBudget
	}
	if o.MemoryBudget <= 0 {
		o.MemoryBudget = defaultMemoryBudget
	}
	if h.Len() > smallHistory {
		o.MemoryBudget = min(o.MemoryBudget, max(memory.Left().Bytes/4, 1))
	}
	c := &run{
		index: newIndex(h), Options: o, ctx: ctx, deadline: time.Now().Add(o.TimeBudget),
		key: register.NewKey(h.Symbols() + 1), lags: lagTable{ops: h.Len()}, findings: map[findingKey]*violations{},
		distinct: map[findingKey]int{}, lastLine: -1, troubleFrom: math.MaxInt64, excuseAt: map[excuseKey]int{},
		damagedKeys: map[history.Symbol]bool{}, wrongInSteps: map[nodeKey]bool{},
	}
	if h.Share() > 0 {
		c.lags.scratch, _ = memory.NewScratch() // the heap serves in its place
		defer c.lags.scratch.Close()
	}
	c.setInitial(o.Initial)
	for _, check := range o.Checks.enabled() {
		c.states = append(c.states, &checkState{name: check.name, check: &check})
	}
	c.phantoms, c.crashes, c.outcomes = c.stateOf(phantomRead), c.stateOf(crash), c.stateOf(wrongOutcome)

	head := h.Header
	result := Result{
		Format: history.Format, Scenario: head.Scenario, System: head.System, Release: head.Release,
		Build: head.Build, Runtime: head.Runtime, Seed: head.Seed, Round: head.Round, Operations: h.Len(), Initial: o.Initial,
		Reasons: []string{}, Warnings: append([]string{}, h.Warnings...), Availability: []NodeAvailability{}, Excuses: []Excuse{},
	}
	if head.Caveat != "" {
		result.Warnings = append(result.Warnings, head.Caveat)
	}
	c.result = &result
	if c.hasFailures {
		c.findDisturbances()
		c.findTrouble()
	}
	c.judgeEvents()
	c.judgeKeys()
	c.summarizeLatency()
	c.measureDamage()
	for _, t := range c.states {
		if t.check.judge != nil {
			t.check.judge(c, t)
		}
	}
	c.summarizeLags()
	c.excuseAnswers()
	c.warnOfSuspensions()
	c.setAsideSideEffects()
	result.Findings = c.listFindings()
	c.noteFolderRule(result.Findings)
	c.giveVerdict()
	return result
}

// judgeKeys loads each key in turn, and gives it to every check that has byKey.
func (c *run) judgeKeys() {
	measurer := c.newMeasurer()
	var judges []keyJudge
	byStage := func(a, b *checkState) int { return cmp.Compare(a.check.stage, b.check.stage) }
	for _, t := range slices.SortedStableFunc(slices.Values(c.states), byStage) {
		if t.check.byKey != nil {
			judges = append(judges, t.check.byKey(c, t))
		}
	}
	defer func() { c.share = share{} }()
	held := 0
	for i := range c.keys {
		if c.ctx.Err() != nil {
			c.leaveUnjudged("checking was interrupted")
			return
		}
		if i == held {
			held += c.holdShare(c.keys[i:])
		}
		k := &c.keys[i]
		if why := c.whyTooLarge(k); why != "" {
			c.leaveUnjudged(why)
			continue
		}
		c.load(k, c.key)
		c.hidden, c.judging = c.hidden[:0], k
		c.judgePhantoms(k)
		c.passesAt = measurer.measure(k)
		for _, j := range judges {
			j.judge(k)
		}
	}
	c.judging = nil
	for _, j := range judges {
		if j.finish != nil {
			j.finish()
		}
	}
}

func (c *run) leaveUnjudged(why string) {
	c.lags.atLeast = true
	for _, t := range c.states {
		t.markInconclusive(why)
	}
}

func (c *run) solver(divisor int64) *register.Solver {
	return &register.Solver{
		Steps: int64(c.TimeBudget/timePerStep) / divisor, Memory: c.MemoryBudget, Context: c.ctx, Deadline: c.deadline,
	}
}

// searcher returns a solver that takes the engine from the options. One from solver is porcupine alone.
func (c *run) searcher(divisor int64) *register.Solver {
	s := c.solver(divisor)
	s.Fast = c.Engine != Porcupine
	return s
}

// confirmer returns a solver for confirming witnesses. It has a separate budget, so that
// findings are confirmed even after the main budget has run out.
func (c *run) confirmer() *register.Solver {
	return &register.Solver{
		Steps: 1_000_000, Memory: defaultMemoryBudget,
		Context: context.WithoutCancel(c.ctx), Deadline: time.Now().Add(time.Minute),
	}
}

func (c *run) outOfBudget(t *checkState, s *register.Solver, k *key) {
	t.markInconclusive(fmt.Sprintf("the search ran out of its %s budget on key %s", s.Exhausted, c.word(k.name)))
}

func (c *run) reportDisagreement(check, key string) {
	if t := c.stateOf(check); t != nil {
		t.checkerBug = true
	}
	c.bug = cmp.Or(c.bug, fmt.Sprintf("The toolkit has a bug: porcupine and the direct computation disagree on %s of key %s. "+
		"Please report it, with this history.", check, words.Clip(key)))
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
