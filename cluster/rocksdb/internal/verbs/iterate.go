package verbs

import (
	"cmp"
	"slices"
	"strings"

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

var iterateVerb = define[iterate](cluster.Verb{
	Name: "iterate", Args: []string{"MOVE..."}, ReadOnly: true, Help: "moves one iterator: first, last, next, prev, seek:KEY or seek-for-prev:KEY",
}, space.Moves{
	space.Reads: {
		{Step: "iterate primary seek:{place} {turn} {other-turn} {turn}", Burst: 3, Weight: 4, Share: 0.4},
		{Step: "iterate primary seek-for-prev:{other-place} {turn} {other-turn} seek:{place} {turn} upper={later-place}", Burst: 3, Weight: 3, Share: 0.3},
		{Step: "iterate primary first {turn} last {other-turn} lower={place} upper={later-place}", Burst: 3, Weight: 3, Share: 0.3},
	},
	space.Iterators: {{Step: "iterate primary seek:{key} {turn} {other-turn} through=i", Weight: 3, Share: 0.5, Needs: space.HaveIterator}},
	space.InTransaction: {
		{Step: "iterate primary first {turn} last {other-turn} lower={place} upper={later-place}", Weight: 3, Share: 0.3},
		{Step: "iterate primary seek:{key} {turn} {other-turn}", Weight: 3, Share: 0.3},
	},
})

type iterate struct {
	iterating
	Moves []capi.Move
}

func (s *iterate) parse(p *parser) {
	s.parseIterator(p)
	s.Families = p.family()
	s.Range = capi.Range{Lower: p.text("lower", "the iterator's lower bound"), Upper: p.text("upper", "its upper bound")}
	for _, arg := range p.Args {
		direction, key, _ := strings.Cut(arg, ":")
		s.Moves = append(s.Moves, capi.Move{Direction: capi.Direction(strings.ToLower(direction)), Key: key})
	}
	if s.Families == nil {
		s.Families = []string{family.Of(cmp.Or(s.keys()...))}
	}
}

// keys lists those that the step names.
func (s *iterate) keys() []string {
	keys := []string{s.Range.Lower, s.Range.Upper}
	for _, m := range s.Moves {
		keys = append(keys, m.Key)
	}
	return nonEmpty(keys...)
}

func (s *iterate) admit(a *admission.Step) {
	for _, m := range s.Moves {
		known := []capi.Direction{capi.First, capi.Last, capi.Next, capi.Prev}
		if m.Key != "" {
			known = []capi.Direction{capi.Seek, capi.SeekForPrev}
		}
		a.RefuseIf(!slices.Contains(known, m.Direction), "unknown move %q; write first, last, next, prev, seek:KEY or seek-for-prev:KEY", m.Direction)
	}
	a.RefuseIf(s.Moves[0].Relative(), "a new iterator is at no key, so it cannot begin with %s", s.Moves[0].Direction)
	s.admitRange(a, s.keys(), slices.ContainsFunc(s.Moves, capi.Move.Backward))
	a.NotBesideData("this iterate could stop at a key of cluster.data, which the history does not have")
	s.admitKeys(a, s.keys())
}

func (s *iterate) run(op *session.Op) cluster.Reply {
	return s.read(op, func(r *session.Read) cluster.Reply {
		r.OneView = true
		reply := r.Send(s, promise.Keys{})
		if reply.Outcome == history.OK {
			reply.Parts = s.lines(r)
		}
		return reply
	})
}

// lines gives each move as a scan for one key, from where the last move left the iterator.
func (s *iterate) lines(r *session.Read) (lines []history.Op) {
	var last capi.Lookup
	for i, l := range r.Answer.Lookups {
		m, keys := s.Moves[i], s.Range
		keys.Limit, keys.Reverse, keys.Seek = 1, m.Backward(), m.Key
		switch {
		case m.Relative() && !last.Found:
			continue
		case m.Direction == capi.Next:
			keys.Seek = last.Key + "\x00"
		case m.Direction == capi.Prev:
			keys.Upper = last.Key
		}
		last = l
		var found []capi.Entry
		if l.Found {
			found = []capi.Entry{{Family: s.Families[0], Key: l.Key, Value: l.Value}}
		}
		line := r.ScanLine(keys, s.Families, found)
		lines = append(append(lines, line), r.AppendedKeys(line)...)
	}
	return lines
}

func (s *iterate) Wire(c *wire.Codec) {
	s.iterating.Wire(c)
	wire.List(c, &s.Moves, (*capi.Move).Wire)
}

func (s *iterate) Serve(j *node.Job) error {
	return j.Read(s.How, s.covers, func(r *capi.Reader, families []string) (err error) {
		j.Reply.Lookups, err = r.Walk(families[0], s.Range, s.Moves)
		return err
	})
}

func (s *iterate) export(w *cpp.Writer) {
	if families := s.exportedFamilies(w); len(families) > 0 {
		w.Block(func() { s.exportMoves(w, families[0]) })
	} else {
		exportNothingOpen(w)
	}
}

// exportMoves follows the step's parts: a scan for each move that was made, and after it any gets of the key.
func (s *iterate) exportMoves(w *cpp.Writer, familyName string) {
	s.declareIteratorOptions(w)
	s.declareIterator(w, familyName)
	parts, valid := w.Step.Parts, false
	for _, m := range s.Moves {
		if m.Relative() {
			w.Add("if (it->Valid()) %s;", exportMove(m))
		} else {
			w.Add("%s;", exportMove(m))
		}
		if len(parts) == 0 || m.Relative() && !valid {
			continue
		}
		valid = parts[0].Items != nil
		for first := true; len(parts) > 0 && (first || parts[0].Kind == history.Get); parts, first = parts[1:], false {
			for _, read := range w.Step.Reads {
				if read.Seen.ID == parts[0].ID {
					w.CompareEntries("Entry(*it)", read)
				}
			}
		}
	}
	if w.Step.Reads == nil {
		w.Answer("Entry(*it)", w.Step.Line.ID)
	}
}
