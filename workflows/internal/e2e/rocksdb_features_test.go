package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports"
)

// The history has each scan, so its first key's value shows which state the step read.
func TestEachWayToKeepAStateReadsIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ cluster, steps, scans string }{
		"an iterator, until it is refreshed": {"", `put primary k, iterator primary i options=pin_data=true, put primary k, compact primary,
			scan primary through=i, refresh primary i, scan primary through=i`, "1 2"},
		"a tailing iterator": {"", `put primary k, iterator primary t tailing=true, scan primary through=t from=k, put primary k, flush primary,
			scan primary through=t from=k`, "1 2"},
		"a user timestamp": {"options: {comparator: leveldb.BytewiseComparator.u64ts}", `put primary k, snapshot primary s timestamp=true,
			delete-range primary a z, put primary l, compact primary trim=true force=true, scan primary at=s, reopen primary, scan primary`, "1 2"},
		"a write-unprepared transaction": {"transaction-options: {write_policy: 2, default_write_batch_flush_threshold: 1}", `put primary k,
			begin primary, put primary k txn=txn, put primary l txn=txn, flush primary, scan primary, commit primary, scan primary`, "1 2"},
		"an imported family": {"", `put primary a:k, compact-file primary, reimport primary a, inspect primary, scan primary`, "1"},
	} {
		t.Run(name, func(t *testing.T) {
			run := runText(t, rocksRunner(t), "cluster: {secondaries: 0, "+c.cluster+"}\nsteps: ["+strings.Join(strings.Fields(c.steps), " ")+"]")
			expectRun(t, run, reports.ExitOK)
			var values []string
			for _, scan := range opsOf(t, run, history.Scan) {
				if !scan.Audit && len(scan.Items) > 0 {
					values = append(values, *scan.Items[0].Value)
				}
			}
			if got := strings.Join(values, " "); got != c.scans {
				t.Errorf("the scans began with %q; want %q", got, c.scans)
			}
		})
	}
}

func TestAFeatureIsRefusedWhereItCannotBeJudged(t *testing.T) {
	for text, want := range map[string]string{
		"steps: [get primary k options=ignore_range_deletions=1]":                                                                                                   "unknown field of ReadOptions",
		"steps: [compact primary options=target_level=99]":                                                                                                          "takes a number from 0 to 6",
		"steps: [iterator primary t tailing=true, delete-range primary a b]":                                                                                        "RocksDB does not support that",
		"cluster: {secondaries: 0}\nsteps: [put primary a:k, kill primary, restart primary, reimport primary a]":                                                    "cannot be in one scenario with kill",
		"cluster: {options: {compaction_style: kCompactionStyleFIFO}, families: {z: {compaction_options_fifo.max_table_files_size: 1T}}}\nsteps: [put primary z:k]": "may drop",
		"steps: [iterator primary i, scan primary through=i to=k]":                                                                                                  "has no bounds",
		"cluster: {options: {enable_pipelined_write: true}}\nsteps: [prepare primary k options=commit_bypass_memtable=1]":                                           "cannot commit past the memtable",
		"cluster: {transaction-options: {write_policy: 1}}\nsteps: [put primary k]":                                                                                 "a primary that is alone",
		"cluster: {options: {comparator: leveldb.BytewiseComparator.u64ts}}\nsteps: [ingest primary k]":                                                             "no timestamp",
		"cluster: {options: {compaction_style: kCompactionStyleFIFO}}\nsteps: [put primary k, get primary k]":                                                       "may drop acknowledged writes",
	} {
		if _, err := tryOperand(t, rocksRunner(t), scenarioIn(t, t.TempDir(), "system: rocksdb\n"+text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v; want %q", text, err, want)
		}
	}
}

// No step flushes, so only the budget does. The file manager renames a file before it deletes it.
func TestObjectsActOnThePrimary(t *testing.T) {
	t.Parallel()
	for _, on := range []bool{false, true} {
		run := runText(t, rocksRunner(t), fmt.Sprintf(`
cluster: {secondaries: 0, objects: {sst_file_manager: %v, write_buffer_manager: %[1]v}}
steps: [trace primary, "put primary k{0..3} value-size=600KB", compact primary force=true, put primary k0, compact primary force=true, scan primary]`, on))
		expectRun(t, run, reports.ExitOK)
		log, _ := os.ReadFile(filepath.Join(run.Dir, "logs", "primary.rocksdb.log"))
		calls, _ := os.ReadFile(filepath.Join(run.Dir, "history.jsonl"))
		flushed, trashed := strings.Contains(string(log), `"flush_reason": "Write Buffer Manager"`), strings.Contains(string(calls), ".trash")
		if flushed != on || trashed != on {
			t.Errorf("with the objects set to %v, a flush for the budget is %v, and a file as trash is %v", on, flushed, trashed)
		}
	}
}

func TestOnlyThePrimarysReleaseMustHaveItsObjects(t *testing.T) {
	t.Parallel()
	expectRun(t, runText(t, rocksRunner(t), `
cluster: {objects: {sst_file_manager: true}, options: {write_buffer_size: 1048576}, nodes: {secondary-0: {release: 8.11.4}}}
steps: [put primary k, catch-up secondary-0, get secondary-0 k]`), reports.ExitOK)
}
