package verbs

import (
	"regexp"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
	"github.com/stalemate-dev/stalemate/history"
)

var appendVerb = define[appendValue](cluster.Verb{
	Name: "append", Roles: onPrimary, Operands: cluster.KeyValue, Help: "merges a fresh value into a key, for StringAppendOperator",
}, space.Moves{
	space.Merges: {
		{Step: "append primary {list}", Burst: 3, Weight: 24},
		{Step: "append primary {list} value-size=100", Weight: 8, Share: 0.4},
	},
})

type appendValue struct{ write }

var appendOperator = regexp.MustCompile(`^\{?(id=)?(StringAppend(TEST)?Operator|stringappend(test)?)(;delimiter=,)?;?\}?$`)

func (s *appendValue) parse(p *parser) {
	s.write = write{Entries: entries{entry(p.Key, p.Value)}, Durability: p.durability(), Merge: true, appends: true}
	p.random()
}

func (s *appendValue) admit(a *admission.Step) {
	a.Uses("append", admission.UnjudgedAfterRestore|admission.ReadsFollowed|admission.WritesFollowed)
	s.write.admit(a)
	name := s.Entries[0].Family
	a.RefuseIf(!appendOperator.MatchString(mergeOperator(a, name)),
		"append needs merge_operator: StringAppendOperator in family %s, with its usual comma", name)
}

func (*appendValue) annotate(op *history.Op, s *session.Session) {
	op.Extends = true
	s.NoteAppend(op.Key)
}
