package isolation

import (
	"math"
	"slices"

	"github.com/stalemate-dev/stalemate/history"
)

// list is what the transactions did to one key. Its slices are used again for the next key.
type list struct {
	*analysis
	// writes and reads are in the order of the transactions, and then of their steps.
	writes []write
	reads  []read
	// writeOf has, for each member of this list, one more than its index in writes.
	writeOf []int32
	// visit numbers the passes over a get's members.
	visit int32
	// updaters has, for each length, the first get of that length by a transaction that also appends.
	updaters []*read
}

// write is an append.
type write struct {
	Ref
	member history.Symbol
	// shownIn is the latest visit that met it.
	shownIn int32
	// begin is its transaction's, and known is when it was first known to be committed.
	begin, known int64
	aborted      bool
	// follows and followed say that its transaction appends to the list before it, and after it.
	follows, followed bool
	// placed says that the longest get shows it, and final that a Final get does.
	placed, final, lost bool
}

// read is a get by a committed transaction.
type read struct {
	Ref
	// members are those that it shows. Once it is found sound, they are only those of other transactions.
	members []history.Symbol
	// The appends of its own transaction begin at writes[own], and earlier of them come before it.
	own, earlier int32
}

func (a *analysis) judgeLists(symbols int) {
	// The steps are sorted by key. When ends has been filled in and used, each key's end there.
	ends, total := make([]int32, symbols+1), 0
	for i := range a.txns {
		for _, s := range a.txns[i].Steps {
			ends[s.Key+1]++
			total++
		}
	}
	for key := range symbols {
		ends[key+1] += ends[key]
	}
	steps := make([]Ref, total)
	for i := range a.txns {
		for j, s := range a.txns[i].Steps {
			steps[ends[s.Key]] = Ref{int32(i), int32(j)}
			ends[s.Key]++
		}
	}

	a.graph = newGraph(len(a.txns), total)
	l, from := &list{analysis: a, writeOf: make([]int32, symbols)}, int32(0)
	for _, to := range ends[:symbols] {
		if to > from {
			l.judge(steps[from:to])
		}
		from = to
	}
}

func (l *list) judge(steps []Ref) {
	if revocable, unique := l.load(steps); !unique {
		l.Ambiguous = append(l.Ambiguous, l.step(steps[0]).Key)
	} else {
		l.findMissing(revocable)
		l.keepSoundReads()
		if order, agreed := l.order(revocable); agreed {
			l.drawEdges(order)
		}
	}
	for i := range l.writes {
		l.writeOf[l.writes[i].member] = 0
	}
}

// load fills the list with the steps of one key. It says whether an append is
// revocable, and whether each has a member of its own.
func (l *list) load(steps []Ref) (revocable, unique bool) {
	l.writes, l.reads, unique = l.writes[:0], l.reads[:0], true
	var own int32
	for i, at := range steps {
		txn, s, count := &l.txns[at.Txn], l.step(at), int32(len(l.writes))
		if i > 0 && steps[i-1].Txn != at.Txn {
			own = count
		}
		if s.Value == history.Null {
			if txn.Outcome == Committed {
				l.reads = append(l.reads, read{at, s.Members, own, count - own})
			}
			continue
		}
		w := write{Ref: at, member: s.Value, begin: txn.Begin, known: math.MaxInt64, aborted: txn.Outcome == Aborted, follows: count > own}
		if txn.Outcome == Committed && !txn.Revocable {
			w.known = txn.End
		}
		if w.follows {
			l.writes[count-1].followed = true
		}
		revocable, unique = revocable || txn.Revocable, unique && l.writeOf[w.member] == 0
		l.writes, l.writeOf[w.member] = append(l.writes, w), count+1
	}
	return revocable, unique
}

// write returns the append of a member that has one.
func (l *list) write(member history.Symbol) *write { return &l.writes[l.writeOf[member]-1] }

// findMissing notes the appends that a get owes and lacks.
func (l *list) findMissing(revocable bool) {
	if !slices.ContainsFunc(l.reads, func(r read) bool { return l.txns[r.Txn].Owes != nil }) {
		return
	}
	for _, r := range l.reads {
		txn := &l.txns[r.Txn]
		l.eachShown(r, func(w *write) {
			w.final = w.final || txn.Final
			if !revocable && !w.aborted {
				w.known = min(w.known, txn.End)
			}
		})
	}
	for _, r := range l.reads {
		if txn := &l.txns[r.Txn]; txn.Owes != nil && l.requireOwed(r, txn) {
			l.Owing = append(l.Owing, r.Txn)
		}
	}
}

// requireOwed reports whether a get owes any append.
func (l *list) requireOwed(r read, txn *Txn) (owes bool) {
	l.visit++
	l.eachShown(r, func(w *write) { w.shownIn = l.visit })
	for i := range l.writes {
		w := &l.writes[i]
		if w.known >= *txn.Owes {
			continue
		}
		owes = true
		switch {
		case w.shownIn == l.visit:
		case w.final || !txn.Final:
			l.note(Anomaly{Name: Stale, Breaks: StrictSerializable, At: r.Ref, With: w.Ref, Member: w.member})
		default:
			w.lost = true
			l.note(Anomaly{Name: Lost, Breaks: ReadCommitted, At: r.Ref, With: w.Ref, Member: w.member})
		}
	}
	return owes
}

func (l *list) eachShown(r read, visit func(*write)) {
	for _, member := range r.members {
		if l.writeOf[member] != 0 {
			visit(l.write(member))
		}
	}
}

// keepSoundReads notes and drops each get that is wrong by itself.
func (l *list) keepSoundReads() {
	sound := l.reads[:0]
	for _, r := range l.reads {
		if name, with, member := l.flaw(r); name != "" {
			l.note(Anomaly{Name: name, Breaks: ReadCommitted, At: r.Ref, With: with, Member: member})
			continue
		}
		r.members = r.members[:len(r.members)-int(r.earlier)]
		sound = append(sound, r)
	}
	l.reads = sound
}

// flaw returns the fields of a get's Anomaly, or no name if it has none.
func (l *list) flaw(r read) (name Name, with Ref, member history.Symbol) {
	l.visit++
	others, end := len(r.members)-int(r.earlier), l.txns[r.Txn].End
	for i := range int(r.earlier) {
		w := &l.writes[int(r.own)+i]
		if others < 0 || r.members[others+i] != w.member {
			return OwnMissing, w.Ref, w.member
		}
		w.shownIn = l.visit
	}
	for i, member := range r.members[:others] {
		at := l.writeOf[member] - 1
		if at < 0 {
			return Unwritten, r.Ref, member
		}
		w := &l.writes[at]
		switch {
		case w.shownIn == l.visit:
			return Duplicate, w.Ref, member
		case w.Txn == r.Txn || w.begin > end:
			return Premature, w.Ref, member
		case w.aborted:
			return G1a, w.Ref, member
		case w.follows && l.writes[at-1].shownIn != l.visit:
			return IncompatibleOrder, l.writes[at-1].Ref, member
		case w.followed && i == others-1:
			return G1b, l.writes[at+1].Ref, member
		}
		w.shownIn = l.visit
	}
	return "", with, member
}

// order returns the longest get's members, and whether all other gets agree with them.
func (l *list) order(revocable bool) (members []history.Symbol, agreed bool) {
	if revocable || len(l.reads) == 0 {
		return nil, false
	}
	longest := slices.MaxFunc(l.reads, func(a, b read) int { return len(a.members) - len(b.members) })
	agreed = true
	for _, r := range l.reads {
		if !slices.Equal(r.members, longest.members[:len(r.members)]) {
			l.note(Anomaly{Name: IncompatibleOrder, Breaks: ReadCommitted, At: r.Ref, With: longest.Ref})
			agreed = false
		}
	}
	return longest.members, agreed
}

// drawEdges adds what the order says. An append that no get shows comes after all that any does.
// If its outcome is unknown and no other list shows it either, no edge leaves its transaction, which is then in no cycle.
func (l *list) drawEdges(order []history.Symbol) {
	var last *write
	for _, member := range order {
		w := l.write(member)
		if last != nil && l.join(last.Ref, w.Ref, WriteWrite) {
			l.Judged[last.Txn], l.Judged[w.Txn] = true, true
		}
		w.placed, last = true, w
	}
	unplaced := 0
	l.eachUnplaced(func(w *write) {
		if unplaced++; last != nil {
			l.join(last.Ref, w.Ref, WriteWrite)
		}
	})

	l.updaters = append(l.updaters[:0], make([]*read, len(order)+1)...)
	// The gets of the whole order all come before all unplaced appends. A junction saves an edge for each pair.
	var junction *Ref
	for i := range l.reads {
		r := &l.reads[i]
		length, updates := len(r.members), int(r.own) < len(l.writes) && l.writes[r.own].Txn == r.Txn
		l.Judged[r.Txn] = l.Judged[r.Txn] || len(order) > 0 || unplaced > 0
		if length > 0 {
			l.join(l.write(order[length-1]).Ref, r.Ref, WriteRead)
		}
		first := updates && l.noteUpdater(r)
		switch {
		case length < len(order):
			l.join(r.Ref, l.write(order[length]).Ref, ReadWrite)
		case first:
			l.eachUnplaced(func(w *write) { l.join(r.Ref, w.Ref, Update) })
		case !updates && unplaced > 0:
			if junction == nil {
				junction = new(l.addJunction())
				l.eachUnplaced(func(w *write) { l.join(*junction, w.Ref, onward) })
			}
			l.join(r.Ref, *junction, ReadWrite)
		}
	}
}

func (l *list) eachUnplaced(visit func(*write)) {
	for i := range l.writes {
		if w := &l.writes[i]; !w.placed && !w.aborted && !w.lost {
			visit(w)
		}
	}
}

// noteUpdater takes a get whose transaction also appends to the list, and reports whether it is
// the first to show those members. A second transaction that does so is a lost update.
func (l *list) noteUpdater(r *read) (first bool) {
	other := l.updaters[len(r.members)]
	if other == nil {
		l.updaters[len(r.members)] = r
	} else if other.Txn != r.Txn {
		l.note(Anomaly{Name: LostUpdate, Breaks: Snapshot, At: r.Ref, Cycle: []Edge{
			{other.Ref, l.writes[r.own].Ref, ReadWrite}, {r.Ref, l.writes[other.own].Ref, ReadWrite},
		}})
	}
	return other == nil
}
