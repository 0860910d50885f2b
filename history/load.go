package history

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/stalemate-dev/stalemate/internal/keys"
)

// The kinds of line that benchmarks add.
const (
	// LoadKeys puts many keys, in any order. Its Args are their count, the first value, and one or
	// more stems. Key n is the next stem in turn followed by n, and its value is the first plus n.
	LoadKeys Kind = "load-keys"
	// Workload is a mark that spans one verb of a workload on one node. Its Args are that verb,
	// and then words from the list below.
	Workload Kind = "workload"
)

// What a Workload line may say. Those that end in "=" have a value.
const (
	// ClosedLoop says that each worker sent an operation as soon as its last one returned.
	ClosedLoop = "closed-loop"
	// StoppedAt has the number of operations at which it ended by itself.
	StoppedAt = "stopped-at="
	// Inside says that the node itself issued the operations. Outside has the reason why it did
	// not, though that was asked for.
	Inside  = "inside"
	Outside = "outside="
	// Search has a number for one search for a rate. The line spans either a Trial of a Rate, in
	// operations a second, or the run on the rate at which the search Settled. P99Limit is in nanoseconds.
	Search   = "search="
	Trial    = "trial"
	Settled  = "settled"
	Rate     = "rate="
	P99Limit = "p99-limit="
)

const (
	maxLoadedKeys = 1_000_000_000
	// maxUnlisted is how many keys that nothing names are looked for in each scan. One is enough
	// to show that the scan is short.
	maxUnlisted = 1000
)

// loadedKeys is what a LoadKeys line says.
type loadedKeys struct {
	keys.Space
	first int64
}

func parseLoad(args []string) (l loadedKeys, err error) {
	malformed := errors.New(`load-keys needs "args": a count of keys, the first value, and stems that do not end in a digit`)
	if len(args) < 3 {
		return l, malformed
	}
	size, sizeErr := strconv.ParseUint(args[0], 10, 62)
	first, firstErr := strconv.ParseUint(args[1], 10, 62)
	endsInDigit := func(stem string) bool { return strings.TrimRight(stem, "0123456789") != stem }
	if sizeErr != nil || firstErr != nil || size > maxLoadedKeys || slices.ContainsFunc(args[2:], endsInDigit) {
		return l, malformed
	}
	return loadedKeys{keys.Space{Stems: args[2:], Size: int(size)}, int64(first)}, nil
}

// expandLoads gives each load a put, as a part of it, for each of its keys that matters: one
// that another line names, or that a scan should have listed. So the checks need not know of
// loads, and cost nothing for the keys that nobody looked at.
func (h *History) expandLoads() {
	kind, present := h.kindSymbols[LoadKeys]
	if !present || h.Header.Format < format2 {
		return
	}
	x := expansion{h: h, lines: h.Len(), named: make([]bool, h.Symbols()), parts: map[int64][2]int64{}}
	for i := range x.lines {
		r := h.Row(i)
		x.named[r.Key], x.lastID = true, max(x.lastID, r.ID)
		for _, e := range h.Entries(i) {
			x.named[e.Key] = true
		}
		if h.Kind(i) == Scan && r.Outcome() == OK {
			x.scans = append(x.scans, i)
		}
	}
	var loads []int
	for i := range x.lines {
		if r := h.Row(i); r.kind == kind && !r.Fault() {
			loads = append(loads, i)
			x.findUnlisted(i)
		}
	}
	for _, i := range loads {
		x.addParts(i)
	}
	x.revokeParts()
}

type expansion struct {
	h *History
	// lines is how many rows there were at first, and named says which symbols they have as keys.
	lines  int
	named  []bool
	scans  []int
	lastID int64
	// unlisted are the keys that only the range of a scan makes matter.
	unlisted map[Symbol]bool
	// parts has the first and last id of each load's puts.
	parts map[int64][2]int64
}

func (x *expansion) load(i int) loadedKeys {
	l, _ := parseLoad(x.h.detail(i).more().args) // the decoder has checked it
	return l
}

func (x *expansion) findUnlisted(load int) {
	l := x.load(load)
	for _, scan := range x.scans {
		if x.h.Row(scan).Return < x.h.Row(load).Call {
			continue
		}
		for _, stem := range l.Stems {
			x.findUnlistedOfStem(l, stem, scan)
		}
	}
}

func (x *expansion) findUnlistedOfStem(l loadedKeys, stem string, scan int) {
	covered := x.h.Coverage(scan)
	if slices.ContainsFunc(covered.Except, func(left string) bool { return strings.HasPrefix(stem, left) }) {
		return
	}
	found := 0
	for _, name := range l.From(stem, max(covered.Prefix, covered.Lower)) {
		if found == maxUnlisted || !strings.HasPrefix(name, covered.Prefix) || covered.Upper != "" && name >= covered.Upper {
			return
		}
		if key := x.h.symbol([]byte(name)); int(key) >= len(x.named) || !x.named[key] {
			if x.unlisted == nil {
				x.unlisted = map[Symbol]bool{}
			}
			x.unlisted[key], found = true, found+1
		}
	}
}

func (x *expansion) addParts(load int) {
	h, l, whole := x.h, x.load(load), *x.h.Row(load)
	h.details.add(&detail{err: h.detail(load).err, rare: &rare{partOf: whole.ID}})
	part := Row{
		Call: whole.Call, Return: whole.Return, Since: NoTime, Due: NoTime, Node: whole.Node, client: whole.client, size: whole.size,
		kind: h.kindSymbol([]byte(Put)), detail: int32(h.details.len), outcome: whole.outcome, flags: isPart | hasID | hasKey | hasValue,
	}
	first, text := x.lastID+1, make([]byte, 0, 32)
	for key := range Symbol(h.Symbols()) {
		if (int(key) >= len(x.named) || !x.named[key]) && !x.unlisted[key] || h.Len() == maxOps {
			continue
		}
		if n, found := l.Number(h.Text(key)); found {
			x.lastID++
			part.ID, part.Key, part.Value = x.lastID, key, h.symbol(strconv.AppendInt(text, l.first+int64(n), 10))
			h.rows.add(&part)
		}
	}
	x.parts[whole.ID] = [2]int64{first, x.lastID}
}

// revokeParts has an open that revokes a load revoke its puts too.
func (x *expansion) revokeParts() {
	for i := range x.lines {
		more := x.h.detail(i).more()
		for _, revoked := range more.revokes {
			if ids, isLoad := x.parts[revoked]; isLoad {
				for id := ids[0]; id <= ids[1]; id++ {
					more.revokes = append(more.revokes, id)
				}
			}
		}
	}
}
