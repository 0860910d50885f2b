package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
)

func TestNamedRocksDBScenarios(t *testing.T) {
	t.Parallel()
	want := map[string][]string{
		"stale-after-flush":                 {"stale-read", "views-disagree"},
		"stale-after-compaction":            {"stale-read"},
		"stale-after-primary-restart":       {"stale-read"},
		"failed-round":                      {"stale-read"},
		"missing-sst-after-wal-switch":      {"lost-read"},
		"corrupt-sst":                       {"lost-read"},
		"atomic-flush-sibling-missing":      {"lost-read"},
		"retained-memtables":                {"lost-read"},
		"new-column-family":                 {"wrong-outcome"},
		"short-lived-family":                {"wrong-outcome"},
		"lost-commit":                       {"stale-read", "lost-read"},
		"rolled-back-write":                 {"phantom-read", "stale-read"},
		"recycled-wal":                      {"wrong-outcome"},
		"stale-delete":                      {"lost-read"},
		"prepared-in-dropped-family":        {"crash", "wrong-outcome"},
		"pipelined-commit-lost":             {"not-linearizable", "wrong-outcome"},
		"missing-sst-goes-back":             {"backward-read"},
		"missing-sst-after-primary-restart": {"lost-read"},
		"tailing-iterator-misses-blobs":     {"wrong-outcome"},
		"tiered-merge-loses-blob":           {"wrong-outcome"},
		"timestamp-blob-merge-backward":     {"wrong-outcome"},

		"missing-sst": nil, "missing-current": nil, "reopen-secondary": nil, "unflushed-survives": nil,
		"shared-wal": nil, "two-phase-commit": nil, "partial-replay-failure": nil, "dropped-family": nil,
		"follower": nil, "primary-crash": nil, "chaos-reopen": nil, "full-disk-keeps-wal": nil, "multi-get-key-twice": nil,
	}
	// Containers are slow to start, so by day they run one scenario of each sort: a bug, a file fault, a follower, and kills under load.
	inContainersByDay := []string{"stale-after-flush", "corrupt-sst", "follower", "primary-crash"}
	inBothRuntimes(t, func(t *testing.T, r *workflows.Runner) {
		r.Seed = new(int64(1))
		for name, kinds := range want {
			t.Run(name, func(t *testing.T) {
				if r.Runtime.Name() == "docker" && !slices.Contains(inContainersByDay, name) {
					testenv.Nightly(t)
				}
				run := runOperand(t, r, "rocksdb/"+name)
				expectRun(t, run, reports.ExitOK, kinds...)
				if name == "stale-after-compaction" && !slices.Equal(run.Findings[0].By, []string{"get", "scan"}) {
					t.Errorf("stale by %v; want get and scan", run.Findings[0].By)
				}
			})
		}
	})
}

func TestReleasePerNode(t *testing.T) {
	r := rocksRunner(t)
	r.Overrides = []string{"cluster.secondaries=2", "cluster.nodes.secondary-1.release=10.2.1", "steps.6=catch-up secondary expect=fail"}
	run := runOperand(t, r, "rocksdb/missing-current")
	expectRun(t, run, reports.ExitOK, "wrong-outcome")
	if len(run.Findings) != 1 || run.Findings[0].Node != "secondary-1" {
		t.Errorf("findings %+v; want one, on the node that runs 10.2.1", run.Findings)
	}
}

func TestOldestRelease(t *testing.T) {
	r := rocksRunner(t)
	r.Releases = []string{"6.29.5"}
	expectRun(t, runOperand(t, r, "rocksdb/stale-after-flush"), reports.ExitOK, "stale-read", "views-disagree")

	if _, err := tryOperand(t, r, "rocksdb/follower"); err == nil || !strings.Contains(err.Error(), "6.29.5 lacks followers") {
		t.Errorf("a named scenario that cannot run gave %v", err)
	}
	runs, err := tryOperand(t, r, "rocksdb/[ft][aw][io]*[dt]")
	if err != nil || len(runs) != 2 || runs[0].Verdict != checker.Violated || runs[1].Verdict != reports.Skipped ||
		!strings.Contains(runs[1].Reason, "two-phase commit") {
		t.Errorf("a glob of failed-round and two-phase-commit gave %+v, %v", runs, err)
	}
}

func TestFlushesAndCompactionsAreCounted(t *testing.T) {
	run := runText(t, rocksRunner(t), `
steps:
  - put primary k
  - flush primary
  - restart primary
  - put primary k
  - flush primary
  - compact primary
  - put primary a:k
  - flush primary a
`)
	want := []checker.Counter{{Node: "primary", Name: "compactions", Value: 1}, {Node: "primary", Name: "flushes", Value: 3}}
	if !slices.Equal(run.Counters, want) {
		t.Errorf("counters %v; want %v", run.Counters, want)
	}
}

func TestAStepThatReliesOnAFailedOneMayFail(t *testing.T) {
	expectRun(t, runText(t, rocksRunner(t), `
steps:
  - put primary first
  - kill primary
  - create-family primary late
  - restart primary
  - put primary late:k
  - drop-family primary late
`), reports.ExitOK)
}

// Each case ends with reads that are legal, though they miss a write that was
// acknowledged. What they return shows that the case is the one intended.
func TestWhatRocksDBDoesNotPromise(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ cluster, steps, reads string }{
		"WAL off, until a flush": {"", `put primary k wal=false, catch-up secondary-0, get secondary-0 k,
			flush primary, catch-up secondary-0, get secondary-0 k`, "absent 2"},
		"WAL off, across a crash": {"", `put primary k wal=false, get primary k, restart primary, get primary k`, "2 absent"},
		"WAL flushed by hand": {"options: {manual_wal_flush: true}", `put primary k, catch-up secondary-0, get secondary-0 k,
			flush-wal primary, catch-up secondary-0, get secondary-0 k`, "absent 2"},
		"a hidden SST": {"", `put primary k, flush primary, hide primary *.sst, catch-up secondary-0, heal, catch-up secondary-0,
			get secondary-0 k, reopen secondary-0, get secondary-0 k`, "absent 2"},
		"a removed WAL, across a crash": {"", `put primary k, remove primary *.log, restart primary, get primary k`, "absent"},
		"a family made later": {"", `create-family primary a, batch primary a:k k, catch-up secondary-0, get secondary-0 a:k,
			scan secondary-0, reopen secondary-0, get secondary-0 a:k`, "refused 2"},
		"a family dropped and made again": {"", `put primary a:k, catch-up secondary-0, get secondary-0 a:k, drop-family primary a,
			create-family primary a, catch-up secondary-0, get secondary-0 a:k, scan secondary-0, get primary a:k`, "2 refused absent"},
		"a transaction prepared before a crash": {"", `prepare primary k, restart primary, get primary k, commit primary, get primary k`, "absent 2"},
		"a transaction rolled back":             {"", `prepare primary k, rollback primary, catch-up secondary-0, get secondary-0 k`, "absent"},
	} {
		t.Run(name, func(t *testing.T) {
			run := runText(t, rocksRunner(t), "cluster: {"+c.cluster+"}\nchecks: {staleness: catch-up, lost-reads: true}\n"+
				"steps: [put primary first, catch-up secondary-0, scan secondary-0, scan primary, scan primary, "+
				strings.Join(strings.Fields(c.steps), " ")+"]")
			expectRun(t, run, reports.ExitOK)
			var reads []string
			for _, get := range opsOf(t, run, history.Get) {
				switch {
				case get.Outcome != history.OK:
					reads = append(reads, string(get.Outcome))
				case get.Value == nil:
					reads = append(reads, "absent")
				default:
					reads = append(reads, *get.Value)
				}
			}
			if got := strings.Join(reads, " "); got != c.reads {
				t.Errorf("the gets gave %q; want %q", got, c.reads)
			}
		})
	}
}

func TestAWriteThatACrashMayLoseIsNotAcknowledged(t *testing.T) {
	run := runText(t, rocksRunner(t), `
steps: [put primary k, put primary k wal=false, restart primary, get primary k]
checks: {linearizable: true}`)
	expectRun(t, run, reports.ExitOK)
	if got := *opsOf(t, run, history.Get)[0].Value; got != "1" {
		t.Errorf("read %s; the crash should have lost the second write", got)
	}
}

func TestAFlushedWriteWithNoWALIsOwed(t *testing.T) {
	run := runText(t, rocksRunner(t), `
steps: [put primary k, catch-up secondary-0, put primary k wal=false, flush primary, catch-up secondary-0, get secondary-0 k]
checks: {staleness: catch-up}`)
	expectRun(t, run, reports.ExitViolated, "stale-read")
}

func TestAFaultThatCannotExplainAStaleReadDoesNotExcuseIt(t *testing.T) {
	for _, file := range []string{"OPTIONS-*", "CURRENT"} {
		expectRun(t, runText(t, rocksRunner(t), `
steps: [put primary k, catch-up secondary-0, hide primary `+file+`, heal, put primary k, flush primary, catch-up secondary-0, get secondary-0 k]
checks: {staleness: catch-up}`), reports.ExitViolated, "stale-read")
	}
}

func TestChaosMustInjectSomething(t *testing.T) {
	for steps, exit := range map[string]int{
		"chaos 20ms faults=hide file=*.sst":                    reports.ExitInconclusive,
		"chaos 100ms faults=pause,hide file=*.sst every=1ms":   reports.ExitInconclusive,
		"kill secondary-0, chaos 20ms nodes=secondary-0":       reports.ExitInconclusive,
		"flush primary, chaos 20ms faults=hide file=*.sst":     reports.ExitOK,
		"kill secondary-0, chaos 100ms faults=pause every=1ms": reports.ExitOK,
	} {
		t.Run(steps, func(t *testing.T) {
			r := rocksRunner(t)
			r.Seed = new(int64(1))
			list := strings.ReplaceAll("put primary k, get primary k, "+steps, ", ", "\n  - ")
			expectRun(t, runText(t, r, "checks: {linearizable: true}\nsteps:\n  - "+list), exit)
		})
	}
}

func TestAWriteInAnotherFamilyIsAPhantom(t *testing.T) {
	r := rocksRunner(t)
	r.Releases, r.Judge.Strict = []string{"8.11.4"}, true
	run := runOperand(t, r, "rocksdb/prepared-in-dropped-family")
	expectRun(t, run, reports.ExitViolated, "phantom-read")
	if items := opsOf(t, run, history.Scan)[0].Items; len(items) != 1 || items[0].Key != "a:k (in family default)" {
		t.Errorf("the scan found %v", items)
	}
}

func TestRocksDBsOwnStatisticsAreNotScanned(t *testing.T) {
	expectRun(t, runText(t, rocksRunner(t), `
cluster: {options: {persist_stats_to_disk: true}}
steps: [put primary k, reopen primary, reopen secondary-0, scan primary, scan secondary-0]
checks: {staleness: catch-up}`), reports.ExitOK)
}

// realOptionsFile returns the OPTIONS file that a release writes.
func realOptionsFile(t *testing.T, release string) (text string) {
	r := rocksRunner(t)
	watcher := &spy{Runtime: r.Runtime}
	watcher.closing = func() {
		files, _ := filepath.Glob(filepath.Join(watcher.node("primary").Data(), "OPTIONS-*"))
		data, err := os.ReadFile(slices.Max(files))
		text = string(data)
		if err != nil {
			t.Error(err)
		}
	}
	r.Runtime, r.Releases = watcher, []string{release}
	runText(t, r, `
cluster:
  options: "write_buffer_size=1234567;block_based_table_factory={block_size=8192;filter_policy=bloomfilter:10:false}"
  families: {users: {max_write_buffer_number: 7, prefix_extractor: "fixed:2"}}
steps: [put primary k]`)
	return text
}

func TestOptionsFile(t *testing.T) {
	t.Parallel()
	for _, release := range []string{"6.29.5", "11.8.1"} {
		t.Run(release, func(t *testing.T) {
			dir, production := t.TempDir(), t.TempDir()
			text := regexp.MustCompile(`(?m)^\s*(wal_dir|db_log_dir)=.*\n`).ReplaceAllString(realOptionsFile(t, release), "")
			text = strings.Replace(text, "[DBOptions]\n", "[DBOptions]\n  wal_dir="+production+"\n  db_log_dir="+production+"\n", 1)
			if err := os.WriteFile(filepath.Join(dir, "OPTIONS"), []byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")), 0o666); err != nil {
				t.Fatal(err)
			}
			r := rocksRunner(t)
			r.Releases = []string{release}
			run := runOperand(t, r, scenarioIn(t, dir, `
system: rocksdb
cluster: {options-file: OPTIONS}
steps: [batch primary users:k k, flush primary users, catch-up secondary-0, scan secondary-0]
checks: {staleness: catch-up}`))
			expectRun(t, run, reports.ExitOK)
			if warns(run, "RocksDB") {
				t.Errorf("the release's own file warns %q", run.Warnings)
			}
			if written, _ := os.ReadDir(production); len(written) > 0 {
				t.Errorf("the run wrote %v in the operator's folder", written)
			}
			log, _ := os.ReadFile(filepath.Join(run.Dir, rundir.LogsFolder, "primary.rocksdb.log"))
			for _, setting := range []string{"write_buffer_size: 1234567", "max_write_buffer_number: 7", "block_size: 8192", "FixedPrefix"} {
				if !strings.Contains(string(log), setting) {
					t.Errorf("RocksDB's log does not show %s", setting)
				}
			}
			if err := os.RemoveAll(dir); err != nil {
				t.Fatal(err)
			}
			expectRun(t, runOperand(t, r, run.Dir), reports.ExitOK)
		})
	}
}

func TestUnsupportedOptionsAreAllNamed(t *testing.T) {
	for options, want := range map[string][]string{
		"[DBOptions]\nmax_open_files=500\n[CFOptions \"default\"]\ncomparator=OurComparator\n": {"OPTIONS:2: unsupported option max_open_files=500", "OPTIONS:4: unsupported option comparator"},
		"[DBOptions]\nno_such_option=1\nmax_background_jobs=many\n":                            {"OPTIONS:2: unsupported option no_such_option", "OPTIONS:3: unsupported option max_background_jobs"},
		"[DBOptions]\nnonsense\n": {"OPTIONS:2: expected"},
	} {
		dir, r := t.TempDir(), rocksRunner(t)
		if err := os.WriteFile(filepath.Join(dir, "OPTIONS"), []byte(options), 0o666); err != nil {
			t.Fatal(err)
		}
		_, err := tryOperand(t, r, scenarioIn(t, dir, "system: rocksdb\ncluster:\n  options-file: OPTIONS\nsteps: [put primary k]"))
		for _, part := range append(want, "my.yaml:3:") {
			if err == nil || !strings.Contains(err.Error(), part) {
				t.Errorf("error %v; want it to have %q", err, part)
			}
		}
		if started, _ := os.ReadDir(r.Out); len(started) > 0 {
			t.Error("a run was started")
		}
	}
}
