package compat

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// result is what must stay the same when a stored run is judged again.
type result struct {
	Scenario, Release, Verdict, Dir string
	Seed, Exit, Operations          int
	Known, Planted                  bool
	Findings                        []finding
	Checks                          []struct{ Name, Verdict string }
	Faults                          []struct{ Landed bool }
	Latency                         []struct {
		Op, Node string
		Count    int
	}
}

type finding struct{ Kind, Node string }

func sameVerdict(t *testing.T, what string, stored, now result) {
	t.Helper()
	if now.Scenario != stored.Scenario || now.Release != stored.Release || now.Seed != stored.Seed ||
		now.Verdict != stored.Verdict || now.Known != stored.Known || now.Exit != stored.Exit ||
		!slices.Equal(now.Faults, stored.Faults) || !includes(now.Findings, stored.Findings) || !includes(now.Checks, stored.Checks) {
		t.Errorf("%s:\n   now %+v\nstored %+v", what, now, stored)
	}
}

func includes[T comparable](all, some []T) bool {
	return !slices.ContainsFunc(some, func(element T) bool { return !slices.Contains(all, element) })
}

func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q; it has %.600q", what, part, text)
		}
	}
}

// runFolders are the stored runs, both those alone and those of the suite.
func runFolders(t *testing.T, release string) (folders []string) {
	for _, file := range slices.Concat(glob(t, release, "runs/*/result.json"), glob(t, release, "suite/*/*/result.json")) {
		folders = append(folders, filepath.Dir(file))
	}
	return folders
}

func TestStoredRunsOpen(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		for _, folder := range runFolders(t, release) {
			name, text := filepath.Base(folder), read(t, folder, "result.json")
			stored := decode[result](t, text)[0]
			status, printed, complaint := invoke(t, release, "check", folder, "--json")
			if printed == "" {
				t.Fatalf("check %s: %s", name, complaint)
			}
			now := decode[result](t, printed)[0]
			if now.Exit = status; stored.Planted {
				now.Exit = stored.Exit // check need not know that a suite expected the violation
			}
			sameVerdict(t, "check "+name, stored, now)
			if now.Operations != stored.Operations || !includes(now.Latency, stored.Latency) {
				t.Errorf("check %s did not read the whole history:\n   now %+v\nstored %+v", name, now, stored)
			}
			exits(t, 0, release, "report", folder)
			contains(t, "the report of "+name, read(t, folder, "report.html"), stored.Scenario, stored.Verdict, stored.Release)
			contains(t, "latency.csv of "+name, read(t, folder, "latency.csv"), ",put,primary,")
			exits(t, stored.Exit, release, "report", folder, "--gate")
		}
	})
}

func TestStoredScenariosRunAgain(t *testing.T) {
	needMaven(t)
	eachRelease(t, func(t *testing.T, release string) {
		// Which optional fields one run has depends on its timing, so all are taken together.
		released, current := map[string]string{}, map[string]string{}
		for _, folder := range runFolders(t, release) {
			stored := decode[result](t, read(t, folder, "result.json"))[0]
			if stored.Planted {
				continue // only its suite expects the violation
			}
			printed := exits(t, stored.Exit, release, "run", filepath.Join(folder, "scenario.yaml"), "--runtime", "process", "--json", "--out", "again")
			now := decode[result](t, printed)[0]
			sameVerdict(t, "run of "+filepath.Base(folder), stored, now)
			for _, file := range []string{"result.json", "history.jsonl", "samples.jsonl"} {
				released[file] += read(t, folder, file)
				current[file] += read(t, release, now.Dir, file)
			}
			released["run --json"] += read(t, folder, "result.json")
			current["run --json"] += printed
		}
		for what := range released {
			keepsFields(t, what, released[what], current[what])
		}
	})
}

func TestStoredSuitesOpen(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		printed := exits(t, 0, release, "report", "suite", "--gate")
		contains(t, "the suite's report", printed, "4 runs", "1 held", "1 caught", "1 known bug", "1 skipped")
		contains(t, "junit.xml", read(t, release, "suite", "junit.xml"), `tests="4" failures="0" errors="0" skipped="1"`)
		contains(t, "one shard's report", exits(t, 3, release, "report", "suite/1", "--gate"), "shard 2/2")
	})
}

func TestStoredBaselinesCompare(t *testing.T) {
	needMaven(t)
	eachRelease(t, func(t *testing.T, release string) {
		exits(t, 0, release, "report", "baseline", "--gate", "--out", "kept.csv")
		contains(t, "the baseline's latencies", read(t, release, "kept.csv"), "bench.yaml", ",put,primary,")
		printed := exits(t, 0, release, "run", "bench.yaml", "--runtime", "process", "--baseline", "baseline", "--out", "tonight")
		contains(t, "a run with the baseline", printed, "compared with the baseline")
		// That run left a manifest, as a suite does.
		keepsFields(t, "a shard's manifest", read(t, release, "suite/2/shard-2-of-2.json"), read(t, release, "tonight/shard-1-of-1.json"))
	})
}

func TestStoredExplorationsOpen(t *testing.T) {
	needMaven(t)
	type exploration struct {
		Groups []struct{ Kind, File, History string }
	}
	eachRelease(t, func(t *testing.T, release string) {
		groups := decode[exploration](t, read(t, glob(t, release, "explorations/*/exploration.json")[0]))[0].Groups
		if len(groups) == 0 {
			t.Fatal("the exploration has no findings")
		}
		for _, g := range groups {
			for _, args := range [][]string{{"check", g.History, "--json"}, {"run", g.File, "--runtime", "process", "--json"}} {
				now := decode[result](t, exits(t, 1, release, args...))[0]
				if !slices.ContainsFunc(now.Findings, func(f finding) bool { return f.Kind == g.Kind }) {
					t.Errorf("%s %s finds %v; want %s", args[0], args[1], now.Findings, g.Kind)
				}
			}
		}
	})
}
