package script

import (
	"time"

	"github.com/stalemate-dev/stalemate/history"
)

// These bound a run on a cluster that has stopped answering. Such a run has failed already.
const (
	longestSilence   = 2 * time.Minute
	leastSilentSteps = 5
)

// noteSilence counts the latest steps and adds up their time, for as long as each has timed out though it had to succeed.
func (s *Stage) noteSilence(op history.Op) {
	if op.Expect == history.OK && history.IsTimeout(op.Outcome, op.Error) {
		s.silence.Add(*op.Return - op.Call)
		s.silentSteps.Add(1)
	} else {
		s.silentSteps.Store(0)
		s.silence.Store(0)
	}
}

func (s *Stage) isSilent() bool {
	return s.silentSteps.Load() >= leastSilentSteps && time.Duration(s.silence.Load()) > longestSilence
}
