package clustertest

import (
	"embed"
	"io/fs"

	"github.com/stalemate-dev/stalemate/internal/spell"
)

// Bug is a defect that can be planted in [System].
type Bug string

// The bugs. [Scenarios] has the fewest steps that show each, under the same name.
const (
	// StaleAfterFlush makes a catch-up miss an overwrite that was already flushed.
	StaleAfterFlush Bug = "stale-after-flush"
	// StaleDelete makes a catch-up miss a delete that was already flushed. Its
	// steps differ from those of StaleAfterFlush in one verb.
	StaleDelete Bug = "stale-delete"
	// StaleAfterRestart makes a catch-up miss an overwrite from before the primary's restart.
	StaleAfterRestart Bug = "stale-after-restart"
	// LostWrite makes the primary's restart lose the writes since the last flush.
	LostWrite Bug = "lost-write"
	// CrashOnFlush ends the primary when it flushes the delete of a flushed key.
	CrashOnFlush Bug = "crash-on-flush"
	// HangOnFlush makes a flush never return if an earlier one has written everything.
	HangOnFlush Bug = "hang-on-flush"
	// FlakyCatchUp makes half of all catch-ups succeed without doing anything.
	FlakyCatchUp Bug = "flaky-catch-up"
)

var allBugs = []Bug{StaleAfterFlush, StaleDelete, StaleAfterRestart, LostWrite, CrashOnFlush, HangOnFlush, FlakyCatchUp}

// CorrectRelease has no bug. It is the default.
const CorrectRelease = "2.0.0"

// Releases returns the releases of [System], each with its bugs.
func Releases() map[string][]Bug {
	return map[string][]Bug{
		"1.0.0":        {StaleAfterFlush},
		"1.1.0":        {StaleAfterFlush},
		"1.2.0":        {StaleAfterFlush, StaleDelete},
		"1.3.0":        {StaleDelete},
		CorrectRelease: nil,
		"2.1.0":        {StaleAfterRestart},
		"2.2.0":        {LostWrite},
		"2.3.0":        {CrashOnFlush},
		"2.4.0":        {HangOnFlush},
		"2.5.0":        {FlakyCatchUp},
	}
}

//go:embed scenarios
var scenarios embed.FS

// Scenarios returns a part of a catalog, with scenarios/memory/BUG.yaml for each
// bug. Each lists under "known:" the releases that have its bug.
func Scenarios() fs.FS { return scenarios }

func parseBugs(names []string) (bugs []Bug, err error) {
	for _, name := range names {
		bug, err := spell.Find("bug", name, allBugs, func(b Bug) string { return string(b) })
		if err != nil {
			return nil, err
		}
		bugs = append(bugs, bug)
	}
	return bugs, nil
}
