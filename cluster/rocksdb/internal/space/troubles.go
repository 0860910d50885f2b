package space

import (
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
)

// This file has the themes in which a lone primary meets faults inside its calls.

// calls has the file calls that the steps of each group make, under the name of their pool.
var calls = map[Group]cluster.Pool{
	WritesWAL: {Name: "wal-call", Words: words("write *.log", "write *.log", "sync *.log")},
	WritesTables: {Name: "table-call", Words: words("write *.sst", "sync *.sst", "sync *.sst", "open *.sst", "read *.sst",
		"write MANIFEST-*", "sync MANIFEST-*", "sync .", "open *.log", "sync *.log")},
	ReadsTables: {Name: "read-call", Words: words("read *.sst", "read *.sst", "read *.sst nth=2", "read *.sst nth=2", "read *.sst nth=3", "read *.sst nth=5", "read *.sst nth=9")},
	Opens: {Name: "open-call", Words: words("read MANIFEST-*", "write MANIFEST-*", "sync MANIFEST-*", "rename CURRENT", "read *.log", "open *.log",
		"write OPTIONS-*", "list .", "sync .", "unlink MANIFEST-*")},
}

// struck returns what strike makes of each move of the groups. It is given a call that the move makes, and the move's steps.
func (m maker) struck(strike func(call string, steps []string) cluster.Move, groups ...Group) (all []cluster.Move) {
	for _, group := range groups {
		for _, plain := range m.moves[group] {
			move := strike("{"+calls[group].Name+"}", append([]string{plain.Step}, plain.Then...))
			move.Weight, move.Needs, move.Unless, move.Alone = move.Weight*plain.Weight, plain.Needs, plain.Unless, true
			all = append(all, move)
		}
	}
	return all
}

// troubledTheme has the words that the themes of this file share.
func (m maker) troubledTheme(weight int, often shares, groups ...Group) cluster.Theme {
	t := m.aloneTheme(weight, often, groups...)
	t.Races, t.ReadBack = 0, []string{"scan primary"}
	t.Pools[0].Most = 3
	t.Pools = append(t.Pools, calls[WritesWAL], calls[WritesTables], calls[ReadsTables], calls[Opens],
		cluster.Pool{Name: "keep", Words: words("synced", "random")},
		cluster.Pool{Name: "errno", Words: words("ENOSPC", "ENOSPC", "EIO")},
		cluster.Pool{Name: "nth", Words: words("1", "2", "2", "3")},
		cluster.Pool{Name: "recovery-call", Words: words("write *.sst", "sync *.sst", "write MANIFEST-*", "sync MANIFEST-*")})
	// Without its checks, RocksDB goes on after an error, and says nothing of what that leaves. No fault can land in a mapping.
	t.Tunings = without(t.Tunings, "paranoid_checks=false", "_mmap_")
	return t
}

var (
	powerCut = cluster.Move{Step: "power-cut primary keep={keep}", Then: []string{"restart primary"}, Weight: 6, Share: 0.6, Alone: true, ReadBack: true}
	// twoFamilies makes family a, without which a flush has less to do.
	twoFamilies = []string{"get primary a:k000"}
	recovers    = []string{"heal", "await-recovery primary"}
)

// errorTheme fails calls, and strikes again while the primary recovers from that.
func (m maker) errorTheme() cluster.Theme {
	t := m.troubledTheme(24, shares{logs: 0.12, memtables: 0.05}, Troubles)
	t.Length, t.Opening, t.Closing = 9, twoFamilies, []string{"reopen primary", "scan primary"}
	t.Tunings = slices.Insert(t.Tunings, 0, cluster.Tuning{Choices: []string{ManualWAL}, Share: 0.15})
	once := func(call string, steps []string) cluster.Move {
		return cluster.Move{Step: "fail primary " + call + " error={errno}", Then: slices.Concat(steps, recovers), Weight: 2, ReadBack: true}
	}
	twice := func(second string, end ...string) func(string, []string) cluster.Move {
		return func(call string, steps []string) cluster.Move {
			first := []string{"fail primary " + call + " error=ENOSPC"}
			return cluster.Move{Step: second, Then: slices.Concat(first, steps, []string{"sleep 15ms"}, end), Weight: 2, Share: 0.15, ReadBack: true}
		}
	}
	inOpen := func(call string, steps []string) cluster.Move {
		return cluster.Move{Step: "fail primary " + call + " error={errno}", Then: slices.Concat(steps, []string{"heal"}, steps), Weight: 1, Share: 0.3, ReadBack: true}
	}
	t.Moves = slices.Concat(t.Moves, []cluster.Move{powerCut}, m.struck(once, WritesWAL, WritesTables), m.struck(inOpen, Opens),
		m.struck(twice("fail primary {recovery-call} nth={nth} error={errno}", recovers...), WritesWAL, WritesTables),
		m.struck(twice("power-cut primary {recovery-call} nth={nth}", "restart primary"), WritesWAL, WritesTables))
	return t
}

// readErrorTheme ends each case with a failed read of an SST, with no block in the cache.
func (m maker) readErrorTheme() cluster.Theme {
	t := m.troubledTheme(14, shares{compactions: 0.25, blobs: 0.06, tables: 0.1}, Bulk, Bypass, Snapshots)
	t.Opening, t.Length = []string{"batch primary {range} value-size=100", "compact primary"}, 10
	t.Guests = nil // each of their reads would be intercepted
	t.Tunings = slices.Insert(without(t.Tunings, "cache_index_and_filter_blocks"), 0,
		cluster.Tuning{Choices: []string{PutOperator}, Share: 0.3}, cluster.Tuning{Choices: []string{optionPath + table + "no_block_cache=true"}, Share: 0.7})
	t.Moves = append(t.Moves, m.struck(func(call string, steps []string) cluster.Move {
		return cluster.Move{Step: "fail primary " + call, Then: steps, Weight: 2}
	}, ReadsTables)...)
	t.Pools = append(t.Pools, oneOf("last-read", "scan primary", "scan primary reverse=true"), oneOf("last-nth", "1", "1", "2", "3", "4", "6"))
	t.Closing = []string{"fail primary read *.sst nth={last-nth}", "{last-read}", "reopen primary"}
	return t
}

// holdTheme takes steps while another is held in a call, which then goes on or fails. With few
// memtables or a short level 0, the held call also stalls writes and flushes.
func (m maker) holdTheme() cluster.Theme {
	t := m.troubledTheme(16, shares{logs: 0.04, memtables: 0.05}, Troubles)
	t.Length, t.Opening = 5, twoFamilies
	t.Pools = append(t.Pools, cluster.Pool{Name: "wait", Words: words("4ms", "12ms")})
	t.Tunings = slices.Concat([]cluster.Tuning{
		{Choices: []string{AtomicFlush}, Share: 0.4},
		{Choices: prefixed("max_background_flushes=", "2 4"), Share: 0.5, With: prefixed("", manyBuffers)},
		{Choices: prefixed("min_write_buffer_number_to_merge=", "2 3"), Share: 0.3, With: prefixed("", manyBuffers)},
		{Choices: prefixed("level0_stop_writes_trigger=", "3"), Share: 0.2, With: prefixed("", shortLevel0)},
	}, t.Tunings)
	hold := func(params string, after ...string) func(string, []string) cluster.Move {
		return func(call string, steps []string) cluster.Move {
			last := len(steps) - 1
			return cluster.Move{Step: "hold primary " + call + params, Then: steps[:last], Weight: 3, Overlap: &cluster.Overlap{
				Step: steps[last], Await: "await-hold primary timeout=200ms", Meanwhile: [][]string{nil, {"sleep 2ms"}},
				End: []string{"sleep {wait}", "release primary"}, After: after,
			}}
		}
	}
	t.Moves = slices.Concat(t.Moves, m.struck(hold(""), WritesWAL, WritesTables), m.struck(hold(" error={errno}", "await-recovery primary"), WritesWAL, WritesTables))
	t.Closing = []string{"scan primary", "power-cut primary", "restart primary", "scan primary"}
	return t
}
