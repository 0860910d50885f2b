package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/reports"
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
	expectRun(t, runText(t, rocksRunner(t), `
cluster: {secondaries: 0, followers: 1, options: {follower_refresh_catchup_period_ms: 8k}}
steps: [put primary k, flush primary, sleep 1100ms, get follower-0 k]
checks: {staleness: catch-up}`), reports.ExitInconclusive)
}
