package verbs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
	"github.com/stalemate-dev/stalemate/history"
)

// reading is how a step reads: from which state, and with which ReadOptions.
type reading struct {
	How capi.Reading

	snapshot, txn, iterator optional
	tuning                  tuned
}

func (s *reading) parseSource(p *parser) {
	s.snapshot, s.txn = p.optional("at", "read from this snapshot"), p.txn()
	s.How.CacheOnly = p.flag("cache-only", "refuse rather than read a file")
	s.How.Fields = s.tuning.parseFields(p, capi.ReadOptions)
}

func (s *reading) parseAsync(p *parser) { s.How.AsyncIO = p.flag("async-io", "ReadOptions.async_io") }

// parseIterator reads all the parameters that the steps with an iterator share.
func (s *reading) parseIterator(p *parser) {
	s.parseSource(p)
	s.parseAsync(p)
	s.iterator = p.optional("through", "use the iterator with this name, and not a new one")
	s.How.ReadAhead = p.number(cluster.Param{Name: "readahead", Help: "ReadOptions.readahead_size", Type: cluster.Size, Max: 1 << 30})
}

func (s *reading) admit(a *admission.Step) {
	a.RefuseIf((s.txn.given || s.snapshot.given) && a.Role != role.Primary, "only the primary has snapshots and transactions")
	a.RefuseIf(s.txn.given && s.snapshot.given, "a transaction reads from its own snapshot; drop at=, and begin it with snapshot=true")
	if s.snapshot.given {
		a.Require(aSnapshot, s.snapshot.text)
	}
	if s.txn.given {
		requireBegun(a, s.txn.text)
	}
	s.tuning.admitFields(a, s.How.Fields)
	if s.How.AsyncIO {
		a.Need(capi.AsyncIO)
	}
}

// read finds the step's snapshot or transaction, if it names one, and then calls do.
func (s *reading) read(op *session.Op, do func(*session.Read) cluster.Reply) cluster.Reply {
	r := op.Read(s.How.CacheOnly)
	switch {
	case s.iterator.given:
		return op.WithIterator(s.iterator.text, func(it *session.Iterator) cluster.Reply {
			r.Source.Moment, s.How.Iterator = it.Moment, it.ID
			return do(r)
		})
	case s.snapshot.given:
		moment, found := op.Snapshots.Load(s.snapshot.text)
		if !found {
			return session.NotThere(aSnapshot, s.snapshot.text)
		}
		r.Source.Moment, s.How.Snapshot = moment, moment.ID
	case s.txn.given:
		return op.InTransaction(s.txn.text, func(t *session.Transaction) cluster.Reply {
			r.Txn, r.Source.Moment, s.How.Txn = t, t.Snapshot, t.ID
			return do(r)
		})
	}
	return do(r)
}

// lookedUp returns the line for a key that was asked for by name. A transaction remembers such a key.
func (s *reading) lookedUp(r *session.Read, key string, value *string) history.Op {
	line := r.GetLine(key, value)
	if r.Txn != nil && line.Outcome == history.OK {
		r.Txn.Read(key, value, s.How.ForUpdate)
	}
	return line
}

// answerWith makes a line the answer of the operation itself.
func answerWith(reply cluster.Reply, line history.Op) cluster.Reply {
	reply.Value, reply.Members, reply.Items, reply.Except = line.Value, line.Members, line.Items, line.Except
	reply.Since, reply.Weakened, reply.AsOf, reply.Own = line.Since, line.Excused, line.AsOf, line.Own
	return reply
}

func (*reading) Traits() node.Traits { return node.Traits{Reads: true} }

// reader is the C++ transaction or database that the read goes through.
func (s *reading) reader(w *cpp.Writer) string {
	if s.txn.given {
		return transactionVariable(s.txn.text)
	}
	return w.DB.Name
}

// settings returns the C++ assignments to the fields of ReadOptions.
func (s *reading) settings() (settings []string) {
	add := func(applies bool, text string) {
		if applies {
			settings = append(settings, text)
		}
	}
	add(s.snapshot.given, "snapshot = snapshots["+cpp.Quote(s.snapshot.text)+"]")
	add(s.txn.given, "snapshot = "+transactionVariable(s.txn.text)+"->GetSnapshot()")
	add(s.How.CacheOnly, "read_tier = kBlockCacheTier")
	add(s.How.AsyncIO, "async_io = true")
	add(s.How.ReadAhead > 0, fmt.Sprint("readahead_size = ", s.How.ReadAhead))
	return settings
}

// declareOptions declares the step's ReadOptions as "read".
func (s *reading) declareOptions(w *cpp.Writer, more ...string) {
	w.Add("ReadOptions read;")
	for _, setting := range append(s.settings(), more...) {
		w.Add("read.%s;", setting)
	}
	exportFields(w, "read", s.How.Fields)
}

// exportNothingOpen stands for a read of families that the node does not have open.
func exportNothingOpen(w *cpp.Writer) { w.Answer(`"" /* its families are not open */`, w.Step.Line.ID) }

// iterating is a reading that uses an iterator.
type iterating struct {
	reading
	Range capi.Range
	// Families has the one family to read. A plain scan has none, and reads all that can hold its prefix.
	Families []string
}

func (s *iterating) Wire(c *wire.Codec) { c.Fields(&s.How, &s.Range, &s.Families) }

func (s *iterating) covers(name string) bool {
	return slices.Contains(s.Families, name) || s.Families == nil && family.CanHold(name, s.Range.Prefix)
}

// admitRange takes all the keys that the step names. backward says that the iterator moves towards lower keys.
func (s *iterating) admitRange(a *admission.Step, keys []string, backward bool) {
	if s.iterator.given {
		a.Require(anIterator, s.iterator.text)
		hasOwn := s.snapshot.given || s.txn.given || s.How != (capi.Reading{}) || s.Range.Lower+s.Range.Upper != "" || s.Range.SamePrefix
		a.RefuseIf(hasOwn, "an iterator keeps the options that it was made with, and has no bounds; drop those or through=")
		a.RefuseIf(a.Role != role.Primary || s.Families[0] != family.Default, "an iterator with a name is over the primary's default family")
		a.RefuseIf(backward && a.Exists(aTailingIterator, s.iterator.text), "a tailing iterator only moves forward")
	}
	a.RefuseIf(s.Range.Upper != "" && s.Range.Lower >= s.Range.Upper, "the range from %q to %q is empty", s.Range.Lower, s.Range.Upper)
	a.Range(s.Families, keys...)
}

func (s *iterating) admitKeys(a *admission.Step, keys []string) {
	s.admit(a)
	a.Keys(keys...)
	a.Families(s.Families...)
}

// exportedFamilies returns the families that the step read.
func (s *iterating) exportedFamilies(w *cpp.Writer) []string {
	return slices.DeleteFunc(slices.Clone(w.DB.Families), func(name string) bool {
		return !s.covers(name) || slices.Contains(w.Step.Line.Except, name+":")
	})
}

func (s *iterating) declareIteratorOptions(w *cpp.Writer) {
	settings := []string{fmt.Sprint("total_order_seek = ", s.How.NeedsTotalOrder())}
	if s.Range.SamePrefix && w.Step.Line.Prefix != "" {
		settings[0] = "prefix_same_as_start = true"
	}
	if s.Range.Lower != "" {
		settings = append(settings, "iterate_lower_bound = "+cpp.Bound(s.Range.Lower))
	}
	if s.Range.Upper != "" {
		settings = append(settings, "iterate_upper_bound = "+cpp.Bound(s.Range.Upper))
	}
	s.declareOptions(w, settings...)
}

// declareIterator declares "it", after declareIteratorOptions.
func (s *iterating) declareIterator(w *cpp.Writer, familyName string) {
	if s.iterator.given {
		w.Add("auto& it = %s;", iteratorVariable(s.iterator.text))
		return
	}
	call := "NewIterator"
	if s.txn.given {
		call = "GetIterator"
	}
	w.Add("std::unique_ptr<Iterator> it(%s->%s(%s));", s.reader(w), call, strings.TrimSuffix("read, "+w.DB.In(familyName), ", "))
}

// exportMove returns the C++ call that moves "it".
func exportMove(m capi.Move) string {
	return "it->" + map[capi.Direction]string{
		capi.First: "SeekToFirst()", capi.Last: "SeekToLast()", capi.Next: "Next()", capi.Prev: "Prev()",
		capi.Seek: "Seek(" + cpp.Quote(m.Key) + ")", capi.SeekForPrev: "SeekForPrev(" + cpp.Quote(m.Key) + ")",
	}[m.Direction]
}
