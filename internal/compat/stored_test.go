package compat

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// result is what must stay the same when a stored run is judged again.
type result struct {
	Scenario, Release, Verdict, Dir, Change string
	Seed, Exit, Operations                  int
	Known, Planted                          bool
	Findings                                []finding
	Checks                                  []struct{ Name, Verdict string }
	Faults                                  []struct{ Landed bool }
	Latency                                 []struct {
		Op, Node string
		Count    int
	}
}

type finding struct{ Kind, Node string }

func sameVerdict(t *testing.T, what string, stored, now result) {
	t.Helper()
	if now.Scenario != stored.Scenario || now.Release != stored.Release || now.Seed != stored.Seed ||
		now.Verdict != stored.Verdict || now.Change != stored.Change || now.Known != stored.Known || now.Exit != stored.Exit ||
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
			contains(t, "latency.csv of "+name, read(t, folder, "latency.csv"), ",get,")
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
			keepsFields(t, release, what, released[what], current[what])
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
		keepsFields(t, release, "a shard's manifest", read(t, release, "suite/2/shard-2-of-2.json"), read(t, release, "tonight/shard-1-of-1.json"))
	})
}

// Sweeps are stored as explorations are.
func TestStoredExplorationsOpen(t *testing.T) {
	needMaven(t)
	type group struct{ Kind, File, History string }
	eachRelease(t, func(t *testing.T, release string) {
		var groups []group
		for _, file := range glob(t, release, "explorations/*/exploration.json") {
			stored := decode[struct{ Groups []group }](t, read(t, file))[0]
			if len(stored.Groups) == 0 {
				t.Fatalf("%s has no findings", file)
			}
			groups = append(groups, stored.Groups...)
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

func TestStoredHistoriesKeepTheirVerdicts(t *testing.T) {
	eachReleaseWith(t, "histories", func(t *testing.T, release string) {
		for _, file := range glob(t, release, "histories", "*.jsonl") {
			stored := decode[result](t, read(t, strings.TrimSuffix(file, "l")))[0]
			sameVerdict(t, filepath.Base(file), stored, decode[result](t, exits(t, stored.Exit, release, "check", file, "--json"))[0])
		}
	})
}

func TestStoredSystemFilesOpen(t *testing.T) {
	eachReleaseWith(t, "systems", func(t *testing.T, release string) {
		for _, file := range glob(t, release, "*", "*.system.yaml") {
			contains(t, "the verbs of "+file, exits(t, 0, release, "verbs", file), "put NODE KEY")
		}
	})
}

func TestStoredAttachFilesOpen(t *testing.T) {
	t.Setenv("GRAPH_USER", "reader")
	t.Setenv("GRAPH_PASSWORD", "not-a-real-one")
	eachReleaseWith(t, "attach", func(t *testing.T, release string) {
		for _, file := range glob(t, release, "attach", "*.attach.yaml") {
			scenario := strings.TrimSuffix(file, ".attach.yaml") + ".yaml"
			contains(t, "a dry run with "+file, exits(t, 0, release, "run", scenario, "--attach", file, "--dry-run"), "127.0.0.1")
		}
		for _, file := range glob(t, release, "attached/*/result.json") {
			stored := decode[result](t, read(t, file))[0]
			sameVerdict(t, "an attached run", stored, decode[result](t, exits(t, stored.Exit, release, "check", filepath.Dir(file), "--json"))[0])
		}
	})
}

func TestStoredSidesKeepTheirChange(t *testing.T) {
	eachReleaseWith(t, "sides", func(t *testing.T, release string) {
		for _, file := range glob(t, release, "sides/*/*/result.json") {
			folder, text := filepath.Dir(file), read(t, file)
			stored := decode[result](t, text)[0]
			printed := exits(t, stored.Exit, release, "check", folder, "--json")
			sameVerdict(t, "check of a run that is "+stored.Change, stored, decode[result](t, printed)[0])
			keepsFields(t, release, "a run that is "+stored.Change, text, printed)
		}
		contains(t, "the report of all", exits(t, 1, release, "report", "sides", "--gate"), "1 worse, 1 better, 1 same")
		contains(t, "the report of variants", exits(t, 0, release, "report", "varied", "--gate"), "timeout=4s (reference)", "timeout=5s")
		contains(t, "the report of a suite's sweep", exits(t, 0, release, "report", "swept", "--gate"), "summary.md")
		contains(t, "its summary", read(t, release, "swept", "summary.md"), "sweep of power-cut", "1 held")
	})
}
