package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
)

// format1 is a run's folder as the first release wrote it. Never regenerate it.
const format1 = "../../testdata/format-1"

func TestFormat1StillOpens(t *testing.T) {
	run, err := workflows.Judge{}.Path(t.Context(), format1)
	if err != nil {
		t.Fatal(err)
	}
	expectRun(t, run, reports.ExitOK, "stale-read", "views-disagree")
	data, err := os.ReadFile(filepath.Join(format1, rundir.ResultFile))
	if err != nil {
		t.Fatal(err)
	}
	var stored reports.Run
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&stored); err != nil {
		t.Fatal(err)
	}
	// A witness may have gained the step that caused it, but may lose nothing.
	sameOps := func(now, then checker.Finding) bool {
		return !slices.ContainsFunc(then.Ops, func(id int64) bool { return !slices.Contains(now.Ops, id) })
	}
	if *run.StalenessNS != *stored.StalenessNS || run.Seed != stored.Seed || !slices.EqualFunc(run.Findings, stored.Findings, sameOps) ||
		!reflect.DeepEqual(run.Faults, stored.Faults) {
		t.Errorf("judged as %+v; stored as %+v", run, stored)
	}
	expectRun(t, runOperand(t, rocksRunner(t), format1), reports.ExitOK, "stale-read", "views-disagree")
}

func TestKnownBugsDecideTheExitStatusAlone(t *testing.T) {
	const both = `{releases: "< 11.10.0", finds: [stale-read, views-disagree]}`
	for name, c := range map[string]struct {
		known string
		build bool
		judge workflows.Judge
		exit  int
	}{
		"known":                         {known: both},
		"not listed":                    {exit: 1},
		"strict":                        {known: both, judge: workflows.Judge{Strict: true}, exit: 1},
		"one kind of two":               {known: `{releases: "< 12", finds: [stale-read]}`, exit: 1},
		"on other releases":             {known: `{releases: "< 11.8.1 || >= 11.10", finds: [stale-read, views-disagree]}`, exit: 1},
		"in the second range":           {known: `{releases: "< 7 || >= 11.2, < 11.10", finds: [stale-read, views-disagree]}`},
		"another did not appear":        {known: both + `, {releases: 11.8.1, finds: [crash]}`, exit: 3},
		"another only sometimes does":   {known: both + `, {releases: 11.8.1, finds: [crash], sometimes: true}`},
		"judged by other checks":        {known: both, judge: workflows.Judge{Checks: []string{"lost-reads"}}},
		"a build":                       {known: both, build: true, exit: 1},
		"a build known as the release":  {known: both, build: true, judge: workflows.Judge{KnownAs: "11.8.1", Fixes: []string{"rocksdb/missing-*"}}},
		"a build known as a fixed one":  {known: both, build: true, judge: workflows.Judge{KnownAs: "11.10.0"}, exit: 1},
		"a build that claims to fix it": {known: both, build: true, judge: workflows.Judge{KnownAs: "11.8.1", Fixes: []string{"rocksdb/stale-*"}}, exit: 1},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			data, err := os.ReadFile(filepath.Join(format1, rundir.HistoryFile))
			text := string(data)
			if c.build {
				text = strings.ReplaceAll(text, `,"release":"11.8.1"`, "")
			}
			if err != nil || os.WriteFile(filepath.Join(dir, rundir.HistoryFile), []byte(text), 0o666) != nil ||
				os.WriteFile(filepath.Join(dir, rundir.ScenarioFile), []byte("known: ["+c.known+"]"), 0o666) != nil {
				t.Fatal("cannot copy the fixture")
			}
			run, err := c.judge.Path(t.Context(), dir)
			if err != nil || run.Exit != c.exit || (run.Verdict == checker.Violated) != (c.judge.Checks == nil) {
				t.Errorf("%s with exit %d, error %v; want exit %d", run.Verdict, run.Exit, err, c.exit)
			}
		})
	}
}
