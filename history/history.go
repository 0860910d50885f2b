package history

import (
	"math"

	"github.com/stalemate-dev/stalemate/history/internal/intern"
)

// Symbol stands for a string of one history. Equal strings have equal symbols.
type Symbol int32

// Null is the symbol of no string: an absent key, or a delete.
const Null Symbol = 0

// NoTime stands in a Row for a time that the line left out.
const NoTime int64 = math.MinInt64

// Entry is an Item, or with Value alone a member, in compact form.
type Entry struct{ Key, Value Symbol }

// Row is an operation in the form that a History keeps, for code that visits
// millions. Its fields and methods mean what Op's fields do.
type Row struct {
	ID                       int64
	Call, Return, Since, Due int64
	Inside                   int64
	Node, Key, Value         Symbol

	client, size int32
	kind         Symbol // of History.kinds
	detail       int32  // one more than its index, or 0
	outcome      uint8
	expect       uint8
	flags        flags
}

type flags uint16

const (
	isFault flags = 1 << iota
	isFresh
	isExcused
	isWarmup
	isPart
	opens
	hasID
	hasKey
	hasValue
	hasItems
	hasMembers
	hasFrom
	extends
	isAudit
	damages
)

var outcomes = [...]Outcome{"", OK, Fail, Refused, Unknown, Any}

// Client returns Op.Client.
func (r *Row) Client() int { return int(r.client) }

// Outcome returns Op.Outcome.
func (r *Row) Outcome() Outcome { return outcomes[r.outcome] }

// Expect returns Op.Expect.
func (r *Row) Expect() Outcome { return outcomes[r.expect] }

// Fault returns Op.Fault.
func (r *Row) Fault() bool { return r.flags&isFault != 0 }

// Fresh returns Op.Fresh.
func (r *Row) Fresh() bool { return r.flags&isFresh != 0 }

// Excused returns Op.Excused.
func (r *Row) Excused() bool { return r.flags&isExcused != 0 }

// Warmup returns Op.Warmup.
func (r *Row) Warmup() bool { return r.flags&isWarmup != 0 }

// Audit returns Op.Audit.
func (r *Row) Audit() bool { return r.flags&isAudit != 0 }

// Opens returns Op.Opens.
func (r *Row) Opens() bool { return r.flags&opens != 0 }

// Extends returns Op.Extends.
func (r *Row) Extends() bool { return r.flags&extends != 0 }

// Part reports whether Op.PartOf is set.
func (r *Row) Part() bool { return r.flags&isPart != 0 }

// HasMembers reports whether Op.Members is not nil.
func (r *Row) HasMembers() bool { return r.flags&hasMembers != 0 }

// detail holds the fields that gets and puts lack.
type detail struct {
	entries      []Entry
	steps        []Access
	prefix, from Symbol
	err, excuse  Symbol
	order        uint8 // of orders
	rare         *rare
}

type rare struct {
	except, args   []string
	proof, peer    string
	undoes, partOf int64
	revokes        []int64
	counters       []Counter
	lower, upper   string
	limit          int
	asOf           int64
	own            []Entry
	repeated       Symbol
	violation      string
}

// History is a history that has been read: one operation for each id, in order
// of call, then of id. It is safe for concurrent use, and nothing that its
// methods return may be changed. One that may be long should be closed.
type History struct {
	// Header is zero if the file had none, but for the Checks of a Jepsen history.
	Header Header
	// Warnings tell of damage that did not stop the reading.
	Warnings []string

	rows    chunks[Row]
	details chunks[detail]
	ids     index
	strings intern.Table
	kinds   []Kind
	// kindSymbols has the place of each of kinds.
	kindSymbols map[Kind]Symbol
	// unnumbered says that some line had no id.
	unnumbered bool
	// weight counts the lines and items that have been read, and plain the lines that only read or write a known key.
	weight, plain int
	newestKey     Symbol
	share         int
	staysInMemory bool
}

// Len returns the number of operations.
func (h *History) Len() int { return h.rows.len }

// Index returns the position of the operation with that id.
func (h *History) Index(id int64) (i int, found bool) { return h.ids.get(id) }

// Row returns operation i without allocating.
func (h *History) Row(i int) *Row { return h.rows.at(i) }

// Kind returns the kind of operation i.
func (h *History) Kind(i int) Kind { return h.kinds[h.Row(i).kind] }

// KindOf returns the kind of a row, or of a copy of one.
func (h *History) KindOf(r *Row) Kind { return h.kinds[r.kind] }

// Entries returns the items of operation i, each key once, or its members.
func (h *History) Entries(i int) []Entry { return h.detail(i).entries }

// From returns the value that operation i, a compare-and-set, requires.
func (h *History) From(i int) Symbol { return h.detail(i).from }

// Range returns the Prefix and Except of operation i.
func (h *History) Range(i int) (prefix string, except []string) {
	d := h.detail(i)
	return h.Text(d.prefix), d.more().except
}

// Revokes returns the Revokes of operation i.
func (h *History) Revokes(i int) []int64 { return h.detail(i).more().revokes }

// Counters returns the Counters of operation i.
func (h *History) Counters(i int) []Counter { return h.detail(i).more().counters }

// Symbols returns a number above every symbol.
func (h *History) Symbols() int { return h.strings.Len() + 1 }

// Text returns the string that s stands for, or "" for Null.
func (h *History) Text(s Symbol) string {
	if s == Null {
		return ""
	}
	return h.strings.Text(int32(s) - 1)
}

func (h *History) symbol(text []byte) Symbol { return Symbol(h.strings.Add(text) + 1) }

// kindSymbol returns the place of a kind in h.kinds, and adds it if it is new.
func (h *History) kindSymbol(name []byte) Symbol {
	// Nearly every history has only a few kinds, and comparing them is quicker than hashing.
	for s, kind := range h.kinds[:min(len(h.kinds), 8)] {
		if string(kind) == string(name) {
			return Symbol(s)
		}
	}
	s, found := h.kindSymbols[Kind(name)]
	if !found {
		s, h.kinds = Symbol(len(h.kinds)), append(h.kinds, Kind(name))
		h.kindSymbols[h.kinds[s]] = s
	}
	return s
}

var (
	noDetail detail
	noRare   rare
)

func (h *History) detail(i int) *detail {
	if n := h.Row(i).detail; n != 0 {
		return h.details.at(int(n) - 1)
	}
	return &noDetail
}

func (d *detail) more() *rare {
	if d.rare == nil {
		return &noRare
	}
	return d.rare
}

// Op returns operation i in full.
func (h *History) Op(i int) Op {
	r, d := h.Row(i), h.detail(i)
	more := d.more()
	op := Op{
		ID: r.ID, Client: int(r.client), Node: h.Text(r.Node), Kind: h.Kind(i),
		Key: h.Text(r.Key), Value: h.value(r.Value), From: h.value(d.from),
		Prefix: h.Text(d.prefix), Except: more.except, Args: more.args, Size: int(r.size),
		Since: optional(&r.Since), Fresh: r.Fresh(), Excused: r.Excused(), Due: optional(&r.Due),
		Call: r.Call, Return: optional(&r.Return), Inside: r.Inside,
		Outcome: r.Outcome(), Error: h.Text(d.err), Expect: r.Expect(),
		Warmup: r.Warmup(), Opens: r.Opens(), Revokes: more.revokes, PartOf: more.partOf,
		Fault: r.Fault(), Proof: more.proof, Peer: more.peer, Undoes: more.undoes,
		Counters: more.counters, Steps: h.steps(i), Violation: more.violation,
		Lower: more.lower, Upper: more.upper, Limit: more.limit, Order: orders[d.order],
		Own: h.items(more.own), Extends: r.Extends(), AsOf: more.asOf, Excuse: h.Excuse(i), Audit: r.Audit(), Damages: r.flags&damages != 0,
	}
	if r.HasMembers() {
		op.Members = make([]string, len(d.entries))
		for i, e := range d.entries {
			op.Members[i] = h.Text(e.Value)
		}
	} else {
		op.Items = h.items(d.entries)
	}
	return op
}

func (h *History) items(entries []Entry) []Item {
	if len(entries) == 0 {
		return nil
	}
	items := make([]Item, len(entries))
	for i, e := range entries {
		items[i] = Item{h.Text(e.Key), h.value(e.Value)}
	}
	return items
}

func (h *History) value(s Symbol) *string {
	if s == Null {
		return nil
	}
	return new(h.Text(s))
}

func optional(t *int64) *int64 {
	if *t == NoTime {
		return nil
	}
	return new(*t)
}
