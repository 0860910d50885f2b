package triage

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
)

// Search is what a Triage must know of the search that feeds it.
type Search struct {
	Runner *suite.Runner
	// Job is the side under test, and its Other the side that it is compared with.
	Job     *suite.Job
	Seed    int64
	Space   cluster.Space
	Grammar grammar.Grammar
	// Dir is the folder that the findings go in.
	Dir   string
	Began time.Time
	// Length is how long the search is to take, or 0 if no time bounds it.
	Length time.Duration
	// Exhaustive says that each case is the only one of its sort, so no failure may be left unshrunk.
	Exhaustive bool
	// NewSide returns a runner of a job's software, whose logs go in a folder of that name.
	NewSide func(j *suite.Job, name string) *cases.Runner
	Warn    func(string)
}

// progress is what the groupers of a search share.
type progress struct {
	Search
	// Failed is set by the search once a group fails it. From then on no failure is shrunk beyond the budget to find a second.
	Failed atomic.Bool

	// whole ends only if the user interrupts. A comparison that is under way is finished.
	whole context.Context
	// ran counts the search's cases, saved those that have files, and shrinkRuns all further runs.
	ran, saved, shrinkRuns atomic.Int64
}

// isOver reports whether the search has stopped running new cases for lack of time.
func (s Search) isOver() bool { return s.Length > 0 && time.Since(s.Began) >= s.Length }
