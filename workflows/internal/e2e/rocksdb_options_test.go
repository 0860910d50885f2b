package e2e

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

func TestAnOptionThatRocksDBWouldMisreadIsRefused(t *testing.T) {
	for _, release := range []string{"6.29.5", "11.8.1"} {
		r := rocksRunner(t)
		r.Releases = []string{release}
		for options, c := range map[string]struct {
			want string
			// skip says that another release might take it.
			skip bool
		}{
			"{merge_operator: Tally}":                            {"Tally", true},
			"{block_based_table_factory: '{block_size=1.5k}'}":   {`reads "1.5k" as 1`, false},
			"{write_buffer_size: 1_000_000x}":                    {"reads", false},
			"'ttl=5,num_levels=3'":                               {`separate options with ";"`, false},
			"{table_factory: PlainTable}":                        {"BlockBasedTable", false},
			"{plain_table_factory: '{user_key_len=1}'}":          {"BlockBasedTable", false},
			"{atomic_flush: true, enable_pipelined_write: true}": {"incompatible", true},
			`{"\e[2J": 1}`:                                       {`\x1b[2J`, false},
		} {
			_, err := tryOperand(t, r, scenarioIn(t, t.TempDir(), "system: rocksdb\nsteps: [put primary k]\ncluster: {options: "+options+"}"))
			if err == nil || !strings.Contains(err.Error(), "my.yaml:3:") || !strings.Contains(err.Error(), c.want) || testbed.Unsupported(err) != c.skip {
				t.Errorf("%s on %s gave %v; want line 3 and %q", options, release, err, c.want)
			}
		}
	}
}

func TestAWriteThatTheOptionsForbidIsRefused(t *testing.T) {
	text := "system: rocksdb\nsteps: [put primary k wal=false]\ncluster: {options: {recycle_log_file_num: 1}}"
	_, err := tryOperand(t, rocksRunner(t), scenarioIn(t, t.TempDir(), text))
	if !testbed.Unsupported(err) || !strings.Contains(err.Error(), "my.yaml:3:") || !strings.Contains(err.Error(), "wal=false") {
		t.Errorf("got %v", err)
	}
}

func TestAResultSaysWhenAMechanismIsOff(t *testing.T) {
	for _, c := range []struct{ scenario, release, want string }{
		{"recycled-wal", "v8.11.4", "RocksDB 8.11.4 changes recycle_log_file_num from 2 to 0"},
		{"corrupt-sst", "6.29.5", "RocksDB 6.29.5 runs without verify_sst_unique_id_in_manifest"},
	} {
		r := rocksRunner(t)
		r.Releases = []string{c.release}
		run := runOperand(t, r, "rocksdb/"+c.scenario)
		expectRun(t, run, reports.ExitOK)
		if !warns(run, c.want) || run.Release != strings.TrimPrefix(c.release, "v") {
			t.Errorf("%s on %s warns %q", c.scenario, run.Release, run.Warnings)
		}
	}
	if run := runOperand(t, rocksRunner(t), "rocksdb/corrupt-sst"); warns(run, "RocksDB") {
		t.Errorf("a release that has the mechanism warns %q", run.Warnings)
	}
}

func warns(run reports.Run, text string) bool {
	return slices.ContainsFunc(run.Warnings, func(w string) bool { return strings.Contains(w, text) })
}

// With a period of 8k ms, a follower cannot be expected to have the flush yet,
// so its read is not stale, and proves nothing.
func TestANumberWithASuffixMeansWhatItDoesToRocksDB(t *testing.T) {
	t.Parallel()
	expectRun(t, runText(t, rocksRunner(t), `
cluster: {secondaries: 0, followers: 1, options: {follower_refresh_catchup_period_ms: 8k}}
steps: [put primary k, flush primary, sleep 1100ms, get follower-0 k]
checks: {staleness: catch-up}`), reports.ExitInconclusive)
}

func TestAnOptionIsRefusedOnlyWhereItCannotWork(t *testing.T) {
	for _, c := range []struct{ cluster, release, refusal, warning string }{
		{"secondaries: 0, options: {max_open_files: 20, enable_blob_files: true}", "8.11.4", "", ""},
		{"nodes: {primary: {options: {max_open_files: 20}}}", "11.8.1", "", ""},
		{"options: {enable_blob_files: true, block_based_table_factory: {block_size: 128}}", "11.8.1", "", ""},
		{"options: {max_open_files: 20}", "11.8.1", "a secondary needs max_open_files=-1", ""},
		{"options: {enable_blob_files: true}", "8.11.4", "does not read blob files", ""},
		{"options: {enable_blob_files: true}, omit-unsupported: true", "8.11.4", "", "left out enable_blob_files=true"},
		{"options: {max_open_files: 20}, allow-unsupported: true", "11.8.1", "", "max_open_files=20 is unsupported"},
		{"options: {wal_dir: elsewhere}, allow-unsupported: true", "11.8.1", "holds a path", ""},
	} {
		r := rocksRunner(t)
		r.Releases = []string{c.release}
		runs, err := tryOperand(t, r, scenarioIn(t, t.TempDir(), "system: rocksdb\ncluster: {"+c.cluster+"}\nsteps: [put primary k, flush primary, get primary k]"))
		switch {
		case c.refusal != "":
			if err == nil || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("%s gave %v; want %q", c.cluster, err, c.refusal)
			}
		case err != nil:
			t.Errorf("%s gave %v", c.cluster, err)
		case runs[0].Exit != reports.ExitOK || warns(runs[0], cmp.Or(c.warning, "support")) != (c.warning != ""):
			t.Errorf("%s exits %d, and warns %q; want %q", c.cluster, runs[0].Exit, runs[0].Warnings, c.warning)
		}
	}
}

func TestAnOptionsFileRunsWithoutWhatOnlyItsOwnerHas(t *testing.T) {
	text := strings.NewReplacer(
		"comparator=leveldb.BytewiseComparator", "comparator=OurComparator", "merge_operator=nullptr", "merge_operator=Tally",
		"compaction_filter_factory=nullptr", "compaction_filter_factory={id=Expiry;days=3}", "level=32767", "level=5",
	).Replace(realOptionsFile(t, "11.8.1"))
	dir, r := t.TempDir(), rocksRunner(t)
	if err := os.WriteFile(filepath.Join(dir, "OPTIONS"), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	r.Releases = []string{"6.29.5"}
	run := runOperand(t, r, scenarioIn(t, dir, `
system: rocksdb
cluster: {options-file: OPTIONS, omit-unsupported: true}
steps: [put primary users:k, flush primary users, catch-up secondary-0, get secondary-0 users:k]
checks: {staleness: catch-up}`))
	expectRun(t, run, reports.ExitOK)
	for _, omitted := range []string{"OurComparator", "merge_operator", "Expiry", "wal_compression", "compression_opts.checksum", "format_version=7"} {
		if !warns(run, omitted) {
			t.Errorf("the warnings %q do not name %s", run.Warnings, omitted)
		}
	}
	log, _ := os.ReadFile(filepath.Join(run.Dir, rundir.LogsFolder, "primary.rocksdb.log"))
	for _, kept := range []string{"write_buffer_size: 1234567", "compression_opts.level: 5", "block_size: 8192"} {
		if !strings.Contains(string(log), kept) {
			t.Errorf("RocksDB's log does not show %s", kept)
		}
	}
}

func TestTheCacheAndTheLimiterAreAsTheOptionsSay(t *testing.T) {
	const table, steps = "block_based_table_factory.", "steps: [load keys=50, flush primary, 'get primary k{1..9}']\nchecks: {}\n"
	run := runText(t, rocksRunner(t), steps+"cluster: {secondaries: 0, options: {"+table+"no_block_cache: true, "+table+"partition_filters: true}}")
	if b := run.Benchmark; *b.BlockCacheBytes != 0 || b.CacheHitRate != nil || b.RateLimit != nil {
		t.Errorf("with no cache, it has one of %d bytes, and the counters %v", *b.BlockCacheBytes, run.Counters)
	}
	if warnings := strings.Join(run.Warnings, "\n"); !strings.Contains(warnings, "partition_filters from true to false") {
		t.Errorf("filters are partitioned though the index is not; the warnings are %q", warnings)
	}

	run = runText(t, rocksRunner(t), steps+"cluster: {secondaries: 0, families: {a: {}}, options: {"+table+"block_cache: 2M, rate_limiter_bytes_per_sec: 64M}}")
	if b := run.Benchmark; *b.BlockCacheBytes != 2<<20 || *b.RateLimit != 64<<20 || strings.Contains(strings.Join(run.Warnings, ""), "may ignore") {
		t.Errorf("the counters are %v, and the warnings %q", run.Counters, run.Warnings)
	}
	log, _ := os.ReadFile(filepath.Join(run.Dir, rundir.LogsFolder, "primary.rocksdb.log"))
	if caches := regexp.MustCompile(` block_cache: 0x\w+`).FindAllString(string(log), -1); len(caches) < 2 || len(slices.Compact(caches)) != 1 {
		t.Errorf("two families have the caches %q", caches)
	}
}
