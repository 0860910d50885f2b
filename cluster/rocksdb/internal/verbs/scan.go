package verbs

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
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
	"github.com/stalemate-dev/stalemate/history"
)

var scanVerb = define[scan](cluster.Verb{
	Name: "scan", Operands: cluster.Prefix, ReadOnly: true, Help: "reads the keys that have a prefix, or all keys",
}, space.Moves{
	space.Secondary: {{Step: "scan {reader} reverse=true", Weight: 8, Share: 0.1}},
	space.Reads: {
		{Step: "scan primary reverse=true", Weight: 2, Share: 0.3},
		{Step: "scan primary from={place} to={later-place}", Burst: 3, Weight: 4, Share: 0.5},
		{Step: "scan primary from={later-place} to={place} reverse=true", Burst: 3, Weight: 4, Share: 0.4},
		{Step: "scan primary from={place} limit=3 reverse={bool}", Burst: 6, Weight: 3, Share: 0.4},
		{Step: "scan primary from={place} limit=3 reverse={bool} same-prefix=true", Burst: 24, Weight: 8, Needs: space.HasPrefixes},
		{Step: "scan primary from={place} readahead=4KB", Weight: 2, Share: 0.1},
		{Step: "scan primary from={place} async-io=true", Weight: 2, Share: 0.1, Needs: string(capi.AsyncIO)},
		{Step: "scan primary from={place} to={later-place} options={read-option}", Burst: 3, Weight: 4, Share: 0.4},
		{Step: "scan primary reverse={bool} options={read-option};{other-read-option}", Weight: 2, Share: 0.2},
	},
	space.Iterators: {
		{Step: "scan primary through=i from={place} limit=3 reverse={bool}", Burst: 3, Weight: 5, Needs: space.HaveIterator},
		{Step: "scan primary through=i", Weight: 3, Needs: space.HaveIterator},
	},
	space.Tailing: {
		{Step: "scan primary through=t from={place} limit=3", Burst: 3, Weight: 16, Needs: space.HaveTailing, Alone: true},
		{Step: "scan primary through=t from={key}", Weight: 12, Needs: space.HaveTailing, Alone: true},
	},
	space.ReadsTables: {{Step: "scan primary reverse={bool}", Weight: 2}, {Step: "scan primary from={place} limit=3 reverse={bool}", Weight: 1}},
	space.Snapshots:   {{Step: "scan primary at=s reverse={bool}", Weight: 4, Needs: space.HaveSnapshot}},
	space.Merges:      {{Step: "scan primary reverse={bool}", Weight: 4, Share: 0.5}},
	space.Reader:      {{Step: "scan reader-0 reverse=true", Weight: 3, Share: 0.3}},
	space.InTransaction: {
		{Step: "scan primary reverse={bool}", Weight: 3, Share: 0.4},
		{Step: "scan primary from={place} to={later-place}", Weight: 4, Share: 0.4},
	},
})

type scan struct{ iterating }

func (s *scan) parse(p *parser) {
	s.parseIterator(p)
	s.Range = capi.Range{
		Prefix:     p.Prefix,
		Seek:       p.text("from", "the key to seek"),
		Upper:      p.text("to", "the iterator's upper bound, or in reverse its lower"),
		Limit:      p.number(cluster.Param{Name: "limit", Help: "the most keys to read", Type: cluster.Count, Min: 1, Max: 1 << 30}),
		Reverse:    p.flag("reverse", "go from higher keys to lower"),
		SamePrefix: p.flag("same-prefix", "ReadOptions.prefix_same_as_start"),
	}
	if s.Range.Reverse {
		s.Range.Lower, s.Range.Upper = s.Range.Upper, ""
	}
	if s.Range != (capi.Range{Prefix: p.Prefix}) || s.txn.given || s.iterator.given {
		s.Families = []string{family.Of(cmp.Or(s.keys()...))}
	}
}

// keys lists those that the step names. A prefix counts only if it names a family.
func (s *scan) keys() []string {
	keys := nonEmpty(s.Range.Seek, s.Range.Lower, s.Range.Upper)
	if strings.Contains(s.Range.Prefix, ":") {
		keys = append(keys, s.Range.Prefix)
	}
	return keys
}

func (s *scan) admit(a *admission.Step) {
	r := s.Range
	s.admitRange(a, s.keys(), r.Reverse)
	if r.Seek != "" {
		a.RefuseIf(!strings.HasPrefix(r.Seek, r.Prefix), "from=%s does not start with the prefix %q", r.Seek, r.Prefix)
		a.RefuseIf(r.Seek < r.Lower || r.Upper != "" && r.Seek > r.Upper, "from= is past to=; with reverse=true, from= is the higher key, and otherwise the lower")
	}
	if r.SamePrefix {
		a.RefuseIf(r.Seek == "" && (r.Reverse || r.Prefix == ""), "same-prefix=true needs from=: RocksDB defines it only after a seek to a key")
		a.RefuseIf(s.txn.given, "RocksDB does not keep a transaction's own writes to the prefix; drop same-prefix=")
	}
	if r.Limit > 0 {
		a.NotBesideData("this scan could stop at a key of cluster.data, which the history does not have")
	}
	s.admitKeys(a, s.keys())
}

func (s *scan) annotate(op *history.Op, _ *session.Session) {
	session.DescribeScan(op, s.Range, s.Families)
}

func (s *scan) run(op *session.Op) cluster.Reply {
	return s.read(op, func(r *session.Read) cluster.Reply {
		reply := r.Send(s, promise.Keys{Prefix: s.Range.Prefix})
		if reply.Outcome != history.OK {
			return reply
		}
		line := r.ScanLine(s.Range, s.Families, r.Answer.Entries)
		reply.Parts, reply.Prefix = r.AppendedKeys(line), max(line.Prefix, r.Answer.Prefix)
		return answerWith(reply, line)
	})
}

func (s *scan) Serve(j *node.Job) error {
	return j.Read(s.How, s.covers, func(r *capi.Reader, families []string) (err error) {
		keys := s.Range
		if keys.SamePrefix {
			j.Reply.Prefix = extractPrefix(j.Config.Family(families[0]).Options, max(keys.Seek, keys.Prefix))
			keys.SamePrefix = j.Reply.Prefix != ""
		}
		j.Reply.Entries, err = r.Scan(families, keys)
		return err
	})
}

const prefixExtractor = "prefix_extractor="

var extractorLength = regexp.MustCompile(`^\{?(?:id=)?(?:fixed:|capped:|rocksdb\.(?:Fixed|Capped)Prefix\.)(\d+)\}?$`)

// extractPrefix returns a key's prefix under the last extractor in the options. It returns "" if
// there is none, or the key is shorter, since RocksDB then promises nothing of a prefix seek.
func extractPrefix(options capi.Options, key string) string {
	for _, text := range slices.Backward(options) {
		if value, found := strings.CutPrefix(text, prefixExtractor); found {
			if m := extractorLength.FindStringSubmatch(value); m != nil {
				if n, err := strconv.Atoi(m[1]); err == nil && n <= len(key) {
					return key[:n]
				}
			}
			break
		}
	}
	return ""
}

func (s *scan) export(w *cpp.Writer) {
	if families := s.exportedFamilies(w); len(families) > 0 {
		s.exportScan(w, families)
	} else {
		exportNothingOpen(w)
	}
}

func (s *scan) exportScan(w *cpp.Writer, families []string) {
	keys := s.Range
	start, next, goesOn := keys.Start(), capi.Move{Direction: capi.Next}, "it->Valid()"
	if keys.Reverse {
		next.Direction = capi.Prev
	}
	if keys.Prefix != "" {
		goesOn += " && it->key().starts_with(" + cpp.Quote(keys.Prefix) + ")"
	}
	if keys.Limit > 0 {
		goesOn += fmt.Sprint(" && n < ", keys.Limit)
	}
	one := func(name string) {
		s.declareIterator(w, name)
		w.Add("%s;", exportMove(start))
		if keys.Reverse && keys.Seek == "" && start.Key != "" {
			w.Add("if (it->Valid() && it->key() == %s) it->Prev();", cpp.Quote(start.Key))
		}
		w.Add("for (int n = 0; %s; n++, %s) seen += Entry(*it);", goesOn, exportMove(next))
		w.Add("if (!it->status().ok()) seen = Entry(*it);")
	}
	w.Block(func() {
		s.declareIteratorOptions(w)
		w.Add("std::string seen;")
		for _, name := range families {
			if len(families) == 1 {
				one(name)
			} else {
				w.Block(func() { one(name) })
			}
		}
		if w.Step.Reads == nil {
			w.Answer("seen", w.Step.Line.ID)
		}
		for _, read := range w.Step.Reads {
			w.CompareEntries("seen", read)
		}
	})
}
