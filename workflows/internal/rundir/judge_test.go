package rundir

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// folderOf returns a run's folder in which a replica, on a release of its own, reads a value after
// the primary has written 1 and then 2. An empty release is the user's own build.
func folderOf(t *testing.T, release, replicaRelease, read, known string) string {
	lines := fmt.Sprintf(`{"format":1,"scenario":"demo/stale","release":%q,"checks":["staleness=0s"],`+
		`"nodes":[{"name":"p","role":"primary","release":%[1]q},{"name":"r","role":"replica","release":%q}]}
{"id":1,"client":0,"node":"p","op":"put","key":"k","value":"1","call":1,"return":2,"outcome":"ok"}
{"id":2,"client":0,"node":"p","op":"put","key":"k","value":"2","call":3,"return":4,"outcome":"ok"}
{"id":3,"client":0,"node":"r","op":"get","key":"k","value":%q,"call":5,"return":6,"outcome":"ok"}
{"id":4,"client":0,"op":"end","call":7,"return":7,"outcome":"ok"}
`, release, replicaRelease, read)
	dir := t.TempDir()
	for name, text := range map[string]string{HistoryFile: lines, ScenarioFile: "system: demo\nsteps: [heal]\nknown: [" + known + "]\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestKnownBugsBearOnlyOnTheExitStatus(t *testing.T) {
	const (
		stale, fresh = "1", "2"
		known        = `{releases: "< 2.0", finds: [stale-read]}`
	)
	for name, c := range map[string]struct {
		release, replicaRelease, read, known string
		judge                                Judge
		saved                                Rules
		want                                 string
	}{
		"nothing is wrong":             {"1.0", "1.0", fresh, "", Judge{}, Rules{}, "held 0"},
		"a new bug":                    {"1.0", "1.0", stale, "", Judge{}, Rules{}, "violated 1"},
		"a known bug":                  {"1.0", "1.0", stale, known, Judge{}, Rules{}, "violated 0"},
		"known on another release":     {"2.0", "2.0", stale, known, Judge{}, Rules{}, "violated 1"},
		"known on another node's":      {"1.0", "2.0", stale, known, Judge{}, Rules{}, "violated 1"},
		"known on this node's":         {"2.0", "1.0", stale, known, Judge{}, Rules{}, "violated 0"},
		"known on another role":        {"1.0", "1.0", stale, `{releases: "1.0", finds: [stale-read], roles: [primary]}`, Judge{}, Rules{}, "violated 1"},
		"another kind is known":        {"1.0", "1.0", stale, `{releases: "1.0", finds: [lost-read]}`, Judge{}, Rules{}, "violated 1"},
		"strict":                       {"1.0", "1.0", stale, known, Judge{Strict: true}, Rules{}, "violated 1"},
		"strict when it was run":       {"1.0", "1.0", stale, known, Judge{}, Rules{Strict: true}, "violated 1"},
		"a build has no known bugs":    {"", "", stale, known, Judge{}, Rules{}, "violated 1"},
		"a build that is known as one": {"", "", stale, known, Judge{KnownAs: "1.0"}, Rules{}, "violated 0"},
		"a fix that does not work":     {"", "", stale, known, Judge{KnownAs: "1.0", Fixes: []string{"demo/*"}}, Rules{}, "violated 1"},
		"a fix of another scenario":    {"", "", stale, known, Judge{KnownAs: "1.0", Fixes: []string{"other/*"}}, Rules{}, "violated 0"},
		"a fix that works":             {"1.0", "1.0", fresh, known, Judge{Fixes: []string{"demo/stale"}}, Rules{}, "held 0"},
		"a sure bug is missing":        {"1.0", "1.0", fresh, known, Judge{}, Rules{}, "held 3"},
		"a rare bug is missing":        {"1.0", "1.0", fresh, `{releases: "1.0", finds: [stale-read], sometimes: true}`, Judge{}, Rules{}, "held 0"},
		"missing in a mixed cluster":   {"1.0", "2.0", fresh, known, Judge{}, Rules{}, "held 0"},
		"missing under other checks":   {"1.0", "1.0", fresh, known, Judge{Checks: []string{"linearizable"}}, Rules{}, "held 0"},
		"a planted bug is caught":      {"1.0", "1.0", stale, "", Judge{}, Rules{Planted: true, Finds: []string{"stale-read"}}, "violated 0"},
		"a planted bug is missed":      {"1.0", "1.0", fresh, "", Judge{}, Rules{Planted: true}, "held 3"},
		"another is caught instead":    {"1.0", "1.0", stale, "", Judge{}, Rules{Planted: true, Finds: []string{"lost-read"}}, "violated 3"},
		"the other side was not run":   {"1.0", "1.0", fresh, "", Judge{}, Rules{Against: true}, "held 3"},
	} {
		dir := folderOf(t, c.release, c.replicaRelease, c.read, c.known)
		if err := c.saved.Save(dir); err != nil {
			t.Fatal(err)
		}
		run, err := c.judge.Path(t.Context(), dir)
		if got := fmt.Sprint(run.Verdict, " ", run.Exit); err != nil || got != c.want {
			t.Errorf("%s: got %q, want %q: %v %q", name, got, c.want, err, run.Reasons)
		}
	}
}

func TestARunThatProvesNothingIsNeverGreen(t *testing.T) {
	run := func(verdict checker.Verdict, known bool, reasons ...string) reports.Run {
		return reports.Run{Result: checker.Result{Known: known, Verdict: verdict, Reasons: reasons}}
	}
	for name, c := range map[string]struct {
		run   reports.Run
		rules Rules
		want  int
	}{
		"inconclusive":                   {run(checker.Inconclusive, false), Rules{}, reports.ExitInconclusive},
		"a known bug, then an abort":     {run(checker.Violated, true, "It was aborted."), Rules{}, reports.ExitInconclusive},
		"a new bug, then an abort":       {run(checker.Violated, false, "It was aborted."), Rules{}, reports.ExitViolated},
		"skipped":                        {run(reports.Skipped, false), Rules{}, reports.ExitOK},
		"skipped, though --fixes has it": {run(reports.Skipped, false), Rules{Fixed: true}, reports.ExitInconclusive},
	} {
		c.rules.Apply(&c.run)
		if c.run.Exit != c.want {
			t.Errorf("%s: exit status %d, want %d", name, c.run.Exit, c.want)
		}
	}
}

func TestMergedShardsCannotPassWithOneMissing(t *testing.T) {
	shard := func(index int, finished bool, unrun ...reports.Run) Manifest {
		return Manifest{Suite: "s", Shard: Shard{index, 2}, Finished: finished, Unrun: unrun}
	}
	held := []reports.Run{{Result: checker.Result{Scenario: "a", Verdict: checker.Held}}}
	skip := reports.Run{Result: checker.Result{Scenario: "b", Verdict: reports.Skipped}}
	for want, c := range map[string]struct {
		manifests []Manifest
		runs      []reports.Run
	}{
		"a=0 b=0":            {[]Manifest{shard(1, true), shard(2, true, skip)}, held},
		"a=0 s, shard 2/2=3": {[]Manifest{shard(1, true)}, held},
		"a=0 s, shard 1/2=3": {[]Manifest{shard(1, false), shard(2, true)}, held},
		"b=0 b=0 s=2":        {[]Manifest{shard(1, true, skip), shard(2, true, skip)}, nil},
	} {
		_, runs := mergeManifests(c.manifests, c.runs)
		var got []string
		for _, run := range runs {
			got = append(got, fmt.Sprint(run.Scenario, "=", run.Exit))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAKnownBugDoesNotCoverANewOneBesideIt(t *testing.T) {
	stored, err := scenario.ReadStored(filepath.Join(folderOf(t, "1.0", "1.0", "1", `{releases: "1.0", finds: [stale-read]}`), ScenarioFile))
	if err != nil {
		t.Fatal(err)
	}
	run := reports.Run{Result: checker.Result{Verdict: checker.Violated, Findings: []checker.Finding{{Kind: "stale-read"}, {Kind: "crash"}}}}
	markKnown(&run, history.Header{Release: "1.0"}, stored.Known, "")
	Rules{}.Apply(&run)
	if !run.Findings[0].Known || run.Findings[1].Known || run.Exit != reports.ExitViolated {
		t.Errorf("exit status %d, with %+v", run.Exit, run.Findings)
	}
}
