package e2e

import (
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
)

// The flush outlasts the short time-out of a side that has run only quick cases,
// but not that of a side that has run slow ones.
func TestASlowStepOnBothSidesIsNotWorse(t *testing.T) {
	r := rocksRunner(t)
	inner := &suite.Runner{Systems: r.Systems, Runtime: r.Runtime, Progress: r.Progress}
	side := func() *cases.Runner {
		s := cases.NewRunner(inner, inner.Want("", ""), 1, t.TempDir())
		s.Searching, s.Usual = true, time.Millisecond
		return s
	}
	here := side()
	here.Other = side()
	here.Other.Usual = time.Second
	defer func() {
		if err := here.Close(); err != nil {
			t.Error(err)
		}
	}()
	slow := scenario.NewDraft("rocksdb").With("0", "cluster", "secondaries")
	slow.Steps = []scenario.Step{
		{Verb: "put", Args: []string{"primary", "k"}},
		{Verb: "slow", Args: []string{"primary", "sync", "*.sst", "500ms"}},
		{Verb: "flush", Args: []string{"primary"}, Params: []scenario.Param{{Name: "expect", Value: "ok"}}},
	}
	trial, err := here.Try(t.Context(), slow, cases.Limit)
	failures := trial.Failures()
	if err != nil || len(failures) == 0 || !failures[0].Hangs() {
		t.Fatalf("%+v, %v", trial.Result, err)
	}
	if weight := here.Pair().CompareSides(t.Context(), failures[0]); weight.Change == compare.Worse {
		t.Errorf("a library is worse than itself: %+v", weight)
	}
}
