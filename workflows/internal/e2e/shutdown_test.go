package e2e

import (
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func TestShutdownKeepsDataAndWipeRemovesIt(t *testing.T) {
	t.Parallel()
	inBothRuntimes(t, func(t *testing.T, r *workflows.Runner) {
		run := runText(t, r, `
cluster: {secondaries: 0}
steps:
  - put primary k
  - pause primary
  - shutdown primary
  - get primary k expect=fail
  - restart primary
  - get primary k
  - shutdown primary
  - wipe primary
  - restart primary
  - get primary k
`)
		expectRun(t, run, reports.ExitOK) // so a shutdown is no crash
		for _, op := range opsOf(t, run, "shutdown") {
			if op.Outcome != history.OK || !strings.Contains(op.Proof, "ended") || strings.Contains(op.Proof, "killed") {
				t.Errorf("the shutdown ended as %s: %s", op.Outcome, op.Proof)
			}
		}
		// Only a primary's first open creates its database.
		if gets := opsOf(t, run, history.Get); gets[1].Value == nil || !strings.Contains(gets[2].Error, "the database did not open") {
			t.Errorf("read %+v after the shutdown, and %+v after the wipe", gets[1], gets[2])
		}
	})
}

func TestAShutdownOrWipeOfNothingDoesNotLand(t *testing.T) {
	for _, steps := range []string{"kill primary, shutdown primary", "kill primary, wipe primary, wipe primary", "wipe primary absent"} {
		run := runText(t, rocksRunner(t), "cluster: {secondaries: 0}\nsteps: [put primary k, "+steps+"]")
		expectRun(t, run, reports.ExitInconclusive)
		if last := run.Faults[len(run.Faults)-1]; last.Landed {
			t.Errorf("%s: %+v landed", steps, last)
		}
	}
}
