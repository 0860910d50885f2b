package verbs

import (
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
	"github.com/stalemate-dev/stalemate/history"
)

var multiGetVerb = define[multiGet](cluster.Verb{
	Name: "multi-get", Operands: cluster.Keys, ReadOnly: true, Help: "reads several keys in one call",
}, space.Moves{
	space.Secondary: {{Step: "multi-get {reader} {key} {other-key}", Weight: 8, Share: 0.2}},
	space.Reads: {
		{Step: "multi-get primary {range}", Weight: 4, Share: 0.3},
		{Step: "multi-get primary {range} batched=true", Weight: 5, Share: 0.5, Needs: string(capi.BatchedGet)},
		{Step: "multi-get primary {range}x {range} batched=true", Weight: 3, Share: 0.2, Needs: string(capi.BatchedGet)},
		{Step: "multi-get primary {key} {other-key} {key}x batched=true", Weight: 3, Share: 0.3, Needs: string(capi.BatchedGet)},
		{Step: "multi-get primary {key} {other-key} {key} batched={bool}", Weight: 3, Share: 0.2, Needs: string(capi.BatchedGet)},
		{Step: "multi-get primary {range} batched=true async-io={bool} options={read-option}", Weight: 3, Share: 0.2, Needs: string(capi.AsyncIO)},
		{Step: "multi-get primary {range} cache-only=true", Weight: 3, Share: 0.2},
	},
	space.ReadsTables: {
		{Step: "multi-get primary {range}", Weight: 1},
		{Step: "multi-get primary {key} {other-key} {key} {range} batched=true", Weight: 1, Needs: string(capi.BatchedGet)},
	},
	space.Snapshots:     {{Step: "multi-get primary {key} {other-key} at=s", Weight: 2, Needs: space.HaveSnapshot}},
	space.Merges:        {{Step: "multi-get primary {list} {other-list} batched=true", Weight: 6, Share: 0.5, Needs: string(capi.BatchedGet)}},
	space.Reader:        {{Step: "multi-get reader-0 {key} {other-key}", Weight: 4, Share: 0.3}},
	space.Imports:       {{Step: "multi-get primary {key} a:{key} a:{other-key}", Weight: 6}},
	space.InTransaction: {{Step: "multi-get primary {key} {other-key}", Weight: 3, Share: 0.15}},
}).optional("MultiGet")

type multiGet struct {
	reading
	Keys []string
}

func (s *multiGet) parse(p *parser) {
	s.Keys = p.Args
	s.parseSource(p)
	s.parseAsync(p)
	s.How.Batched = p.flag("batched", "the batched MultiGet, for keys of one family")
}

func (s *multiGet) admit(a *admission.Step) {
	if s.How.Batched {
		a.RefuseIf(s.txn.given, "a transaction has no batched multi-get; drop batched=")
		a.OneFamily("this step", s.Keys...)
		a.Need(capi.BatchedGet)
	}
	s.reading.admit(a)
	if s.txn.given {
		a.Need(capi.TxnMultiGet)
	}
	a.Keys(s.Keys...)
}

func (s *multiGet) run(op *session.Op) cluster.Reply {
	return s.read(op, func(r *session.Read) cluster.Reply {
		covers := make([]promise.Keys, len(s.Keys))
		for i, key := range s.Keys {
			covers[i] = promise.Key(key)
		}
		r.OneView = true
		reply := r.Send(s, covers...)
		if reply.Outcome == history.OK {
			s.addLines(r, &reply)
		}
		return reply
	})
}

// addLines gives each key a line. The call has the outcome of the first key that was not read.
func (s *multiGet) addLines(r *session.Read, reply *cluster.Reply) {
	allExcused, lookups := true, r.Answer.Lookups
	for _, key := range s.Keys {
		// The answers are in order, and a key may come twice. One whose family is not open has none.
		var l capi.Lookup
		if len(lookups) > 0 && lookups[0].Key == key {
			l, lookups = lookups[0], lookups[1:]
		}
		var line history.Op
		switch {
		case l.Error != "":
			failure := cluster.Reply{Outcome: history.Fail, Error: l.Error}
			r.ExcuseFailure(promise.Serving, &failure)
			line = history.Op{Kind: history.Get, Key: key, Outcome: failure.Outcome, Error: l.Error}
			allExcused, reply.AfterError = allExcused && failure.Excused, failure.AfterError
			reply.Owed = reply.Owed || r.Owes(failure)
		case l.Found:
			line = s.lookedUp(r, key, &l.Value)
		default:
			line = s.lookedUp(r, key, nil)
		}
		reply.Parts = append(reply.Parts, line)
		if reply.Outcome == history.OK && line.Outcome != history.OK {
			reply.Outcome, reply.Error = line.Outcome, key+": "+line.Error
		}
	}
	reply.Excused = allExcused && reply.Outcome != history.OK
}

func (s *multiGet) Wire(c *wire.Codec) { c.Fields(&s.How, &s.Keys) }

// keysIn returns the step's keys that are in the families.
func (s *multiGet) keysIn(families []string) []string {
	return slices.DeleteFunc(slices.Clone(s.Keys), func(key string) bool { return !slices.Contains(families, family.Of(key)) })
}

func (s *multiGet) Serve(j *node.Job) error {
	wanted := func(name string) bool {
		return slices.ContainsFunc(s.Keys, func(key string) bool { return family.Of(key) == name })
	}
	return j.Read(s.How, wanted, func(r *capi.Reader, families []string) (err error) {
		j.Reply.Lookups, err = r.MultiGet(s.keysIn(families))
		return err
	})
}

func (s *multiGet) export(w *cpp.Writer) {
	keys := s.keysIn(w.DB.Families)
	if len(keys) == 0 {
		exportNothingOpen(w)
		return
	}
	w.Block(func() {
		value, parts := s.exportCall(w, keys), w.Step.Parts
		for i, key := range keys {
			line := w.Step.Line
			if at := slices.IndexFunc(parts, func(part history.Op) bool { return part.Key == key }); at >= 0 {
				line, parts = parts[at], parts[at+1:]
			}
			if w.Tests(line.ID) || w.Step.Must != "" && line.Outcome != w.Step.Must {
				w.Answer(fmt.Sprintf("Found(statuses[%d], "+value+")", i, i), line.ID)
			}
		}
	})
}

// exportCall returns the format of the expression for one value.
func (s *multiGet) exportCall(w *cpp.Writer, keys []string) string {
	s.declareOptions(w)
	w.Add("Strings keys;")
	for _, key := range keys {
		w.Add("keys.push_back(%s);", cpp.Quote(key))
	}
	w.Add("std::vector<Slice> slices(keys.begin(), keys.end());")
	if s.How.Batched {
		w.Add("std::vector<PinnableSlice> values(keys.size());")
		w.Add("std::vector<Status> statuses(keys.size());")
		w.Add("%s->MultiGet(read, %s, keys.size(), slices.data(), values.data(), statuses.data());", w.DB.Name, w.DB.Handle(family.Of(keys[0])))
		return "values[%d].ToString()"
	}
	w.Add("Strings values;")
	w.Add("std::vector<ColumnFamilyHandle*> families;")
	for _, key := range keys {
		w.Add("families.push_back(%s);", w.DB.Handle(family.Of(key)))
	}
	w.Add("auto statuses = %s->MultiGet(read, families, slices, &values);", s.reader(w))
	return "values[%d]"
}
