package e2e

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
)

func TestANodeRestartsOnAnotherRelease(t *testing.T) {
	t.Parallel()
	inBothRuntimes(t, func(t *testing.T, r *workflows.Runner) {
		run := runText(t, r, `
steps: [put primary k, restart primary release=8.11.4, get primary k, restart primary, get primary k]
checks: {linearizable: true}`)
		expectRun(t, run, reports.ExitOK)
		log, _ := os.ReadFile(filepath.Join(run.Dir, rundir.LogsFolder, "primary.rocksdb.log"))
		if first, later := strings.Count(string(log), "RocksDB version: 11.8.1"), strings.Count(string(log), "RocksDB version: 8.11.4"); first != 1 || later != 2 {
			t.Errorf("%d opens on 11.8.1 and %d on 8.11.4; want 1 and 2", first, later)
		}
	})
}

func TestANodeRestartsOnABuild(t *testing.T) {
	t.Parallel()
	r, dir := rocksRunner(t), t.TempDir()
	r.Releases = []string{"8.11.4"}
	if err := os.Symlink(cachedLibrary(t, "11.8.1"), filepath.Join(dir, "librocksdb.so")); err != nil {
		t.Fatal(err)
	}
	run := runOperand(t, r, scenarioIn(t, dir, `
system: rocksdb
steps: [put primary k, restart primary build=librocksdb.so, get primary k]
checks: {linearizable: true}`))
	expectRun(t, run, reports.ExitOK)
	log, _ := os.ReadFile(filepath.Join(run.Dir, rundir.LogsFolder, "primary.rocksdb.log"))
	if _, later, _ := strings.Cut(string(log), "RocksDB version: 8.11.4"); !strings.Contains(later, "RocksDB version: 11.8.1") {
		t.Error("the log does not show 8.11.4, and then the build")
	}
}

// cachedLibrary fetches a release by running on it.
func cachedLibrary(t *testing.T, release string) string {
	t.Helper()
	runText(t, rocksRunner(t), "release: "+release+"\nsteps: [put primary k]")
	cache, _ := os.UserCacheDir()
	return filepath.Join(cmp.Or(os.Getenv("STALEMATE_CACHE"), filepath.Join(cache, "stalemate")), "rocksdb", release+"-"+runtime.GOARCH, "librocksdb.so")
}

func TestSoftwareThatCannotBeHadIsRefusedBeforeTheStart(t *testing.T) {
	for text, want := range map[string]string{
		"steps: [restart primary release=old]":                    "my.yaml:2: release=old needs cluster.upgrade-from",
		"steps: [restart primary release=5.0.1]":                  "my.yaml:2: release 5.0.1 is too old",
		"steps: [restart primary build=nothing.so]":               "no RocksDB build",
		"steps: [put primary k]\ncluster: {upgrade-from: eleven}": "my.yaml:3:",
	} {
		if _, err := tryOperand(t, rocksRunner(t), scenarioIn(t, t.TempDir(), "system: rocksdb\n"+text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v; want %q", text, err, want)
		}
	}
}

// usersData leaves the folder of a database with keys in two families, in an SST and in the WAL.
func usersData(t *testing.T) (dir string) {
	t.Helper()
	r := rocksRunner(t)
	watcher, dir := &spy{Runtime: r.Runtime}, t.TempDir()
	watcher.closing = func() {
		if err := os.CopyFS(dir, os.DirFS(filepath.Join(watcher.dir, "primary"))); err != nil {
			t.Error(err)
		}
	}
	r.Runtime, r.Releases = watcher, []string{"8.11.4"}
	expectRun(t, runText(t, r, `
cluster: {secondaries: 0}
checks: {}
steps: [load primary keys=5000 prefix=users:, flush primary, put primary last]`), reports.ExitOK)
	return dir
}

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	all := map[string]string{}
	for _, file := range files {
		data, _ := os.ReadFile(file)
		all[file] = string(data)
	}
	return all
}

func TestAClusterStartsFromACopyOfTheUsersData(t *testing.T) {
	t.Parallel()
	dir := usersData(t)
	before := contents(t, dir)
	runOn := func(steps string) reports.Run {
		return runText(t, rocksRunner(t), "cluster: {data: "+dir+", upgrade-from: 8.11.4, omit-unsupported: true}\nchecks: {staleness: catch-up}\nsteps: ["+steps+"]")
	}
	run := runOn(`put primary k, put primary last, restart primary release=new, compact primary, catch-up secondary-0,
		scan secondary-0, get primary k, get primary users:k7, corrupt primary *.sst family=users, reopen primary`)
	expectRun(t, run, reports.ExitOK)
	var outcomes []history.Outcome
	for _, op := range slices.Concat(opsOf(t, run, history.Put), opsOf(t, run, "check-data")) {
		outcomes = append(outcomes, op.Outcome)
	}
	if want := []history.Outcome{history.OK, history.Refused, history.OK, history.OK, history.OK, history.OK}; !slices.Equal(outcomes, want) {
		t.Errorf("the puts and the checks ended as %v; want %v", outcomes, want)
	}
	if !slices.Contains(run.Counters, checker.Counter{Node: "primary", Name: "existing_keys", Value: 5001}) {
		t.Errorf("the counters are %v", run.Counters)
	}

	// The old secondary cannot read the SST into which the new primary rewrites the keys.
	run = runOn(`put primary k, restart primary release=new, 'reopen primary options=block_based_table_factory={format_version=7}',
		compact primary force=true, reopen primary, catch-up secondary-0`)
	expectRun(t, run, reports.ExitViolated, "wrong-outcome", "stale-read")
	if !strings.Contains(run.Findings[0].Message, "keys of cluster.data") {
		t.Errorf("the finding is %q", run.Findings[0].Message)
	}
	if !maps.Equal(contents(t, dir), before) {
		t.Error("the user's folder has changed")
	}
	_, err := tryOperand(t, rocksRunner(t), scenarioIn(t, t.TempDir(), "system: rocksdb\ncluster: {data: .}\nsteps: [put primary k]"))
	if err == nil || !strings.Contains(err.Error(), "my.yaml:2:") || !strings.Contains(err.Error(), "lacks CURRENT") {
		t.Errorf("a folder with no database gave %v", err)
	}
}

func TestTheUpgradeSuiteSaysWhetherThereIsAWayBack(t *testing.T) {
	t.Parallel()
	const pinned = "[CFOptions \"default\"]\n[TableOptions/BlockBasedTable \"default\"]\nformat_version=5\n"
	for options, want := range map[string][]string{
		pinned + "[CFOptions \"users\"]": {
			"Is the step from rocksdb 8.11.4 to 11.8.1 safe? Yes, if:", "every write? yes", "new primary? no", "go back? no", "- you never need to go back",
		},
		pinned: {"go back? yes, if: your application itself sets", "change: format_version=5", "range delete? no: open on primary", "new-file4"},
	} {
		sources, err := new(workflows.Catalog).Suite("upgrade", "rocksdb/upgrade-*")
		if err != nil {
			t.Fatal(err)
		}
		r, file := rocksRunner(t), filepath.Join(t.TempDir(), "OPTIONS")
		if err := r.Run(t.Context(), sources, nil); err == nil || !strings.Contains(err.Error(), "needs --against") {
			t.Errorf("with no other side: %v", err)
		}
		if err := os.WriteFile(file, []byte(options), 0o666); err != nil {
			t.Fatal(err)
		}
		var runs []reports.Run
		r.Against, r.Overrides = "8.11.4", []string{"cluster.options-file=" + file}
		if err := r.Run(t.Context(), sources, func(run reports.Run) { runs = append(runs, run) }); err != nil {
			t.Fatal(err)
		}
		var summary strings.Builder
		reports.Terminal{Out: &summary}.Summary(reports.Index{Runs: runs})
		for _, answer := range want {
			if !strings.Contains(summary.String(), answer) {
				t.Errorf("with %q, the summary lacks %q:\n%s", options, answer, &summary)
			}
		}
	}
}
