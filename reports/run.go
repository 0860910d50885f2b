// Package reports shows results to people and to other programs.
//
// A Run is one scenario's result, and an Index is several Runs. Exploration, Shrunk
// and Bisection are the results of the commands of those names. A Terminal prints
// any of them, a Page draws one Run with its history, and an Index writes HTML,
// JUnit XML and Markdown. These are views: package compare says how two sides differ,
// and each exit status is given to them.
//
// Under internal, result has the Run and the words for it. On that stand versus, nights and upgrade,
// which each sum up many runs, and runpage. layout has the templates, and show writes figures and links.
package reports

import (
	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports/internal/nights"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
	"github.com/stalemate-dev/stalemate/reports/internal/runpage"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
	"github.com/stalemate-dev/stalemate/reports/internal/versus"
)

// The exit statuses.
const (
	// ExitOK means that every check held, or that only known bugs appeared.
	ExitOK = result.ExitOK
	// ExitViolated means a violation that is not known.
	ExitViolated = result.ExitViolated
	// ExitUsage means bad usage or bad input; nothing was started.
	ExitUsage = result.ExitUsage
	// ExitInconclusive means that there is no answer.
	ExitInconclusive = result.ExitInconclusive
)

const (
	// Skipped stands in for the verdict of a scenario that could not run.
	Skipped = result.Skipped
	// PageFile is the name of the report in a run's folder.
	PageFile = show.PageFile
)

type (
	// Run is what result.json holds: a history's judgement, and what that means given the bugs that are known.
	Run = result.Run
	// Configuration is all that a run's scenario set, but for its software and its seed.
	Configuration = result.Configuration
	// Upgrade says how a run bears on the step from one release to another.
	Upgrade = result.Upgrade
	// Page is all that is known of one run.
	Page = runpage.Page
)

// Results returns the checker's part of each run.
func Results(runs []Run) []checker.Result { return result.Results(runs) }

// Worse returns the exit status of two runs together.
func Worse(a, b int) int {
	if a == ExitViolated || b == ExitViolated {
		return ExitViolated
	}
	return max(a, b)
}

// CompareReleases orders runs by release, with builds last.
func CompareReleases(a, b Run) int { return result.CompareReleases(a, b) }

// Doubt says in a sentence why a comparison has no change. It is empty if there is one.
func Doubt(o compare.Outcome) string { return result.Doubt(o) }

// Sides groups the runs that differ only in their seeds, and that ran against the same software, if any.
func Sides(runs []Run) [][]Run { return versus.Pools(runs) }

// Nights sorts runs by their start, and groups those that were made together.
func Nights(runs []Run) [][]Run { return nights.Group(runs) }
