package rocksdb

import (
	"context"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
)

// This file has the themes with a secondary or a follower, and space_primary.go the others.

// The facts that moves and words depend on.
const (
	haveTable = "a table was written"
	haveA     = "family a exists"
	haveLate  = "family late exists"
	inDoubt   = "a transaction is prepared"
	// A primary that opens without its WAL starts another history, with the same
	// sequence numbers, and nothing is promised to a reader of both.
	troubled = "the primary is down, or a file is hidden"

	atomicCheck = "checks.atomic=true"
)

func (p *plan) Space(want cluster.Want) cluster.Space {
	space := cluster.Space{
		Themes: []cluster.Theme{
			secondaryTheme(22, "secondary-0"),
			damaged(secondaryTheme(22, "secondary-0")),
			secondaryTheme(2, "secondary-0", "secondary-1"),
			damaged(secondaryTheme(2, "secondary-0", "secondary-1")),
			followerTheme(),
			tableTheme(), levelTheme(), mergeTheme(), logTheme(), readerTheme(), restoreTheme(),
			transactionTheme("optimistic=false"), transactionTheme("optimistic=true"),
		},
		// With these an open starts fewer threads, and a WAL does not reserve 70 MB.
		SearchSettings: []string{
			"cluster.options.max_file_opening_threads=1", "cluster.options.stats_dump_period_sec=0",
			"cluster.options.stats_persist_period_sec=0", "cluster.options.allow_fallocate=false",
		},
		Rewrites: []cluster.Rewrite{
			{From: "compact", To: "flush"}, {From: "power-cut"}, {From: "kill"}, {From: "restart", To: "reopen"},
			{From: "reopen secondary", To: "catch-up"}, {From: "reopen primary", To: "flush", Beside: true},
			{From: "hide", To: "remove"}, {From: "truncate", To: "remove"}, {From: "corrupt", To: "remove"},
			{From: "ingest", To: "batch"}, {From: "cas", To: "put"}, {From: "backup", To: "checkpoint"},
		},
		Counts:  map[string]string{secondary: "secondaries", follower: "followers", reader: "readers"},
		Unasked: []string{"flush primary"},
	}
	// These are rare, since a node whose calls are intercepted is slower.
	if want.CanIntercept(context.Background()) == nil {
		space.Themes = append(space.Themes, powerCutTheme(), failedCallTheme(), recoveryTheme(), readErrorTheme())
	}
	p.fitToLibrary(space)
	return space
}

// powerCutTheme cuts the power between steps, and at a call inside one.
func powerCutTheme() cluster.Theme {
	t := secondaryTheme(1, "secondary-0")
	t.Pools = append(t.Pools, cluster.Pool{Name: "keep", Words: words("synced", "random")})
	inside := func(step, call string) cluster.Move {
		return cluster.Move{
			Step: "power-cut primary " + call + " keep={keep}", Then: []string{step, "restart primary"},
			Weight: 4, Share: 0.5, Unless: troubled, ReadBack: true, Alone: true,
		}
	}
	t.Moves = append(t.Moves,
		cluster.Move{Step: "put primary {key} sync=true", Weight: 12, Share: 0.6},
		cluster.Move{Step: "power-cut primary keep={keep}", Then: []string{"restart primary"}, Weight: 12, Unless: troubled, ReadBack: true, Alone: true},
		inside("put primary {key} sync=true", "sync *.log"),
		inside("reopen primary", "sync MANIFEST-*"),
		inside("reopen primary", "rename CURRENT"),
		inside("reopen primary", "unlink MANIFEST-*"),
	)
	return t
}

// failedCallTheme fails one call of a step that is sure to make it.
func failedCallTheme() cluster.Theme {
	t := secondaryTheme(1, "secondary-0")
	t.Closing = slices.Concat([]string{"reopen primary"}, t.Closing)
	inside := func(call string, then ...string) cluster.Move {
		return cluster.Move{Step: "fail " + call, Then: then, Weight: 5, Share: 0.4, Unless: troubled, ReadBack: true, Alone: true}
	}
	t.Moves = append(t.Moves,
		inside("{reader} read MANIFEST-*", "catch-up {reader}", "catch-up {reader}"),
		inside("{reader} list .", "catch-up {reader}", "catch-up {reader}"),
		inside("{reader} read *.log", "catch-up {reader}", "catch-up {reader}"),
		inside("primary sync *.log", "put primary {key} sync=true", "reopen primary"),
		inside("primary write *.log", "put primary {key} sync=true", "reopen primary"),
		inside("primary sync MANIFEST-*", "reopen primary", "reopen primary"),
	)
	return t
}

func secondaryTheme(weight int, readers ...string) cluster.Theme {
	t := primaryTheme(readers...)
	if t.Weight = weight; len(readers) > 1 {
		t.Settings = append(t.Settings, "cluster.secondaries=2")
	}
	t.Pools = append(t.Pools,
		cluster.Pool{Name: "key", Least: 2, Most: 4, Words: []cluster.Word{
			{Text: "x"}, {Text: "y"}, {Text: "z"}, {Text: "a:x", Needs: haveA}, {Text: "a:y", Needs: haveA}, {Text: "late:x", Needs: haveLate},
		}},
		cluster.Pool{Name: "family", Words: []cluster.Word{{Text: "default"}, {Text: "late", Needs: haveLate}}})
	t.Facts = []string{haveA}
	t.ReadBack = []string{"get {reader} {key}", "scan {reader}"}
	t.Closing = []string{"catch-up {reader}"}
	t.Moves = append(t.Moves, []cluster.Move{
		{Step: "catch-up {reader}", Weight: 25, ReadBack: true},
		{Step: "flush primary {family}", Weight: 10, Share: 0.3},
		// Only a step that names one of its keys makes family a.
		{Step: "put primary a:x", Then: []string{"flush primary a"}, Weight: 5, Share: 0.2, Needs: haveA},
		{Step: "delete-range primary x z", Weight: 6, Share: 0.15},
		{Step: "ingest primary {key}", Weight: 8, Share: 0.1, Unless: inDoubt, Gives: haveTable},
		{Step: "multi-get {reader} {key} {other-key}", Weight: 8, Share: 0.2},
		{Step: "scan {reader} reverse=true", Weight: 8, Share: 0.1},
		{Step: "create-family primary late", Weight: 15, Share: 0.3, Unless: haveLate, Gives: haveLate},
		// A transaction cannot commit to a family that is gone.
		{Step: "drop-family primary late", Weight: 3, Share: 0.3, Needs: haveLate, Takes: haveLate, Unless: inDoubt},
		{Step: "put primary a:x", Then: []string{"drop-family primary a"}, Weight: 3, Share: 0.1, Needs: haveA, Takes: haveA, Unless: inDoubt},
		{Step: "prepare primary {key} {other-key}", Weight: 10, Share: 0.2, Unless: inDoubt, Gives: inDoubt},
		{Step: "commit primary", Weight: 10, Needs: inDoubt, Takes: inDoubt},
		{Step: "rollback primary", Weight: 4, Share: 0.5, Needs: inDoubt, Takes: inDoubt},
	}...)
	return t
}

// damaged adds file faults. Families are flushed one by one, so with a file
// missing nothing promises that a batch over two of them shows whole.
func damaged(t cluster.Theme) cluster.Theme {
	t.Settings = slices.DeleteFunc(t.Settings, func(s string) bool { return s == atomicCheck })
	t.Moves = append(t.Moves, []cluster.Move{
		{Step: "remove primary *.sst", Weight: 40, Share: 0.6, Needs: haveTable, Takes: haveTable, Alone: true},
		{Step: "corrupt primary *.sst", Weight: 30, Share: 0.12, Needs: haveTable, Takes: haveTable, Alone: true},
		{Step: "truncate primary *.sst", Weight: 30, Share: 0.12, Needs: haveTable, Takes: haveTable, Alone: true},
		{Step: "hide primary *.sst", Weight: 30, Share: 0.25, Needs: haveTable, Takes: haveTable, Undo: []string{"unhide primary"}, Unless: troubled, Gives: troubled},
		{Step: "plant primary {stray}", Weight: 6, Share: 0.15, Undo: []string{"unplant primary"}, Unless: troubled, Gives: troubled},
		{Step: "hide primary {file}", Weight: 6, Share: 0.25, Undo: []string{"unhide primary"}, Unless: troubled, Gives: troubled},
	}...)
	return t
}

// followerTheme keeps to the default family, which is all that a follower opens.
// Its cases are too short to require any write of a follower, so they test that it
// loses nothing, never goes back, and shows batches whole.
func followerTheme() cluster.Theme {
	t := primaryTheme("follower-0")
	t.Weight = 2
	t.Settings = append(t.Settings, "cluster.secondaries=0", "cluster.followers=1", "cluster.options."+options.RefreshPeriod+"=2")
	t.Pools = append(t.Pools, cluster.Pool{Name: "key", Words: words("x", "y", "z")})
	t.ReadBack = []string{"get {reader} {key}", "scan {reader}"}
	t.Closing = []string{"scan {reader}"} // the audit reads only the nodes that steps used
	t.Moves = append(t.Moves, cluster.Move{Step: "sleep 4ms", Weight: 15, ReadBack: true})
	return t
}

func usualChecks() []string {
	return []string{"checks.staleness=catch-up", "checks.lost-reads=true", "checks.monotonic=true", "checks.views-agree=true", atomicCheck}
}

// primaryTheme has what does not depend on the sort of reader.
func primaryTheme(readers ...string) cluster.Theme {
	return cluster.Theme{
		Length: 13, Races: 0.15,
		Settings: usualChecks(),
		Tunings:  tunings(shares{logs: 0.08, memtables: 0.05, tables: 0.01, files: 0.01}, false),
		Pools: []cluster.Pool{
			{Name: "reader", Words: words(readers...)},
			{Name: "stray", Words: words("000900.log", "000900.sst", "000900.dbtmp", "MANIFEST-000900")},
			{Name: "file", Words: words("CURRENT", "MANIFEST-*", "*.log")},
		},
		Moves: []cluster.Move{
			{Step: "put primary {key}", Weight: 30},
			{Step: "delete primary {key}", Weight: 8, Share: 0.4},
			{Step: "batch primary {key} {other-key}", Weight: 12, Share: 0.4},
			{Step: "batch primary {key} -{other-key}", Weight: 6, Share: 0.2},
			{Step: "put primary {key} wal=false", Weight: 8, Share: 0.1, Unless: recycleLogs},
			{Step: "put primary {key} sync=true", Weight: 6, Share: 0.1},
			{Step: "put primary {key} merge=true", Weight: 15, Needs: putOperator},
			{Step: "put primary {key} value-size=70KB", Weight: 10, Needs: tinyBuffers},
			{Step: "get primary {key}", Weight: 4, Share: 0.3},
			{Step: "flush primary", Weight: 12, Share: 0.6, Gives: haveTable},
			{Step: "flush-wal primary", Weight: 15, Needs: manualWAL},
			{Step: "compact primary", Weight: 5, Share: 0.25, Gives: haveTable},
			{Step: "reopen primary", Weight: 8, Share: 0.25, Unless: troubled, Alone: true},
			{Step: "reopen {reader}", Weight: 5, Share: 0.25, ReadBack: true},
			{Step: "kill primary", Weight: 4, Share: 0.02, Unless: troubled, Gives: troubled, Undo: []string{"restart primary"}},
			{Step: "restart {reader}", Weight: 3, Share: 0.01, ReadBack: true, Alone: true},
			{Step: "pause primary", Weight: 4, Share: 0.03, Unless: troubled, Then: []string{"sleep 1ms", "resume primary"}, Alone: true},
		},
	}
}

func words(texts ...string) (all []cluster.Word) {
	for _, text := range texts {
		all = append(all, cluster.Word{Text: text})
	}
	return all
}
