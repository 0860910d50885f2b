package space

import (
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
)

// This file has the themes with a secondary or a follower, and primary.go the others.

// powerCutTheme cuts the power between steps, and at a call inside one.
func (m maker) powerCutTheme() cluster.Theme {
	t := m.secondaryTheme(5, "secondary-0")
	t.Pools = append(t.Pools, cluster.Pool{Name: "keep", Words: words("synced", "random")})
	inside := func(step, call string) cluster.Move {
		return cluster.Move{
			Step: "power-cut primary " + call + " keep={keep}", Then: []string{step, "restart primary"},
			Weight: 4, Share: 0.5, Unless: Troubled, ReadBack: true, Alone: true,
		}
	}
	t.Moves = append(slices.Concat(t.Moves, m.moves[PowerCuts]),
		cluster.Move{Step: "power-cut primary keep={keep}", Then: []string{"restart primary"}, Weight: 12, Unless: Troubled, ReadBack: true, Alone: true},
		inside("put primary {key} sync=true", "sync *.log"),
		inside("reopen primary", "sync MANIFEST-*"),
		inside("reopen primary", "rename CURRENT"),
		inside("reopen primary", "unlink MANIFEST-*"),
	)
	return t
}

// failedCallTheme fails one call of a step that is sure to make it.
func (m maker) failedCallTheme() cluster.Theme {
	t := m.secondaryTheme(5, "secondary-0")
	t.Closing = slices.Concat([]string{"reopen primary"}, t.Closing)
	inside := func(call string, then ...string) cluster.Move {
		return cluster.Move{Step: "fail " + call, Then: then, Weight: 5, Share: 0.4, Unless: Troubled, ReadBack: true, Alone: true}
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

func (m maker) secondaryTheme(weight int, readers ...string) cluster.Theme {
	t := m.primaryTheme(readers...)
	t.Weight = weight
	if len(readers) > 1 {
		t.Settings = append(t.Settings, "cluster.secondaries=2")
	}
	keys := func(mark string) []cluster.Pool {
		return []cluster.Pool{{Name: "key", Least: 2, Most: 4, Words: append(words("x"+mark, "y"+mark, "z"+mark),
			cluster.Word{Text: "a:x" + mark, Needs: HaveA}, cluster.Word{Text: "a:y" + mark, Needs: HaveA}, cluster.Word{Text: "late:x" + mark, Needs: HaveLate})}}
	}
	t.Pools = append(append(t.Pools, keys("")...), cluster.Pool{Name: "family", Words: []cluster.Word{{Text: "default"}, {Text: "late", Needs: HaveLate}}})
	t.Facts, t.Guests = []string{HaveA}, forGuests(keys)
	t.ReadBack = []string{"get {reader} {key}", "scan {reader}"}
	t.Closing = []string{"catch-up {reader}"}
	t.Moves = append(t.Moves, m.moves[Secondary]...)
	return t
}

// damaged adds file faults. Families are flushed one by one, so with a file
// missing nothing promises that a batch over two of them shows whole.
func damaged(t cluster.Theme) cluster.Theme {
	t.Settings = slices.DeleteFunc(t.Settings, func(s string) bool { return s == atomicCheck })
	t.Moves = append(t.Moves, []cluster.Move{
		{Step: "remove primary *.sst", Weight: 40, Share: 0.6, Needs: HaveTable, Takes: HaveTable, Alone: true},
		{Step: "corrupt primary *.sst", Weight: 30, Share: 0.12, Needs: HaveTable, Takes: HaveTable, Alone: true},
		{Step: "truncate primary *.sst", Weight: 30, Share: 0.12, Needs: HaveTable, Takes: HaveTable, Alone: true},
		{Step: "hide primary *.sst", Weight: 30, Share: 0.25, Needs: HaveTable, Takes: HaveTable, Undo: []string{"unhide primary"}, Unless: Troubled, Gives: Troubled},
		{Step: "plant primary {stray}", Weight: 25, Share: 0.5, Undo: []string{"unplant primary"}, Unless: Troubled, Gives: Troubled},
		{Step: "hide primary {file}", Weight: 6, Share: 0.25, Undo: []string{"unhide primary"}, Unless: Troubled, Gives: Troubled},
	}...)
	return t
}

// followerTheme keeps to the default family, which is all that a follower opens.
// Its cases are too short to require any write of a follower, so they test that it
// loses nothing, never goes back, and shows batches whole.
func (m maker) followerTheme() cluster.Theme {
	t := m.primaryTheme("follower-0")
	t.Weight = 10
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
func (m maker) primaryTheme(readers ...string) cluster.Theme {
	return cluster.Theme{
		Length: 13, Races: 0.15,
		Settings: usualChecks(),
		Tunings:  m.tunings(shares{logs: 0.08, memtables: 0.05, tables: 0.01, files: 0.01}, false),
		Pools: []cluster.Pool{
			{Name: "reader", Words: words(readers...)},
			{Name: "stray", Words: words("000900.log", "000900.log", "000900.log", "000900.sst", "000900.dbtmp", "MANIFEST-000900")},
			{Name: "file", Words: words("CURRENT", "MANIFEST-*", "*.log")},
		},
		Moves: slices.Concat(m.moves[Replicated], []cluster.Move{
			{Step: "kill primary", Weight: 4, Share: 0.02, Unless: Troubled, Gives: Troubled, Undo: []string{"restart primary"}},
			{Step: "restart {reader}", Weight: 3, Share: 0.01, ReadBack: true, Alone: true},
			{Step: "pause primary", Weight: 4, Share: 0.03, Unless: Troubled, Then: []string{"sleep 1ms", "resume primary"}, Alone: true},
		}),
	}
}

func words(texts ...string) (all []cluster.Word) {
	for _, text := range texts {
		all = append(all, cluster.Word{Text: text})
	}
	return all
}

// forGuests returns the pools of each case that may share a run, given a letter that is its own. Some come before "k", and some after.
func forGuests(pools func(letter string) []cluster.Pool) (all [][]cluster.Pool) {
	for letter := range strings.SplitSeq("jlimhngofpeqdrcsbtuvwxyzJLIMHNG", "") {
		all = append(all, pools(letter))
	}
	return all
}

// oneOf returns a pool of which each case has one word.
func oneOf(name string, texts ...string) cluster.Pool {
	return cluster.Pool{Name: name, Least: 1, Most: 1, Words: words(texts...)}
}
