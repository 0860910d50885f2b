package verbs

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
	"github.com/stalemate-dev/stalemate/history"
)

var deleteRangeVerb = define[deleteRange](cluster.Verb{
	Name: "delete-range", Roles: onPrimary, Args: []string{"FROM", "TO"}, Help: "deletes the keys from FROM up to, but without, TO",
}, space.Moves{
	space.Secondary: {{Step: "delete-range primary x z", Weight: 6, Share: 0.15}},
	space.Bypass: {
		{Step: "delete-range primary {place} {later-place}", Burst: 3, Weight: 8, Share: 0.5},
		{Step: "delete-range primary {key} {later-key}", Weight: 5, Share: 0.3},
	},
	space.Timed:   {{Step: "delete-range primary {place} {later-place}", Burst: 2, Weight: 6, Share: 0.4}},
	space.Imports: {{Step: "delete-range primary a:{place} a:{later-place}", Weight: 6, Share: 0.5}},
	space.Merges:  {{Step: "delete-range primary {place} {later-place}", Weight: 4, Share: 0.3}},
	space.Reader:  {{Step: "delete-range primary {key} {later-key}", Weight: 4, Share: 0.2}},
}).optional("range deletes")

type deleteRange struct {
	write
	from, to string
}

func (s *deleteRange) parse(p *parser) {
	s.from, s.to = p.arg(0), p.arg(1)
	s.Entries = entries{{Family: family.Of(s.from), Key: s.from, End: s.to, Delete: true}}
	s.Durability = p.durability()
}

func (s *deleteRange) admit(a *admission.Step) {
	a.RefuseIf(s.from == "" || s.from >= s.to, "FROM must be a key, and come before TO")
	a.OneFamily("a range", s.from, s.to)
	a.NotBesideData("delete-range could remove keys of cluster.data, which must all survive")
	a.Uses("delete-range", admission.UnseenByTransactions|admission.RangeDeletes)
	s.write.admit(a)
}

func (s *deleteRange) annotate(op *history.Op, in *session.Session) {
	op.Lower, op.Upper, op.Args = s.from, s.to, nil
	op.Except = in.Families().Outside(family.Of(s.from))
}
