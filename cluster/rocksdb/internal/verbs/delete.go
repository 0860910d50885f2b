package verbs

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
)

var deleteVerb = define[deleteKey](cluster.Verb{
	Name: "delete", Roles: onPrimary, Operands: cluster.Key, Help: "deletes a key",
}, space.Moves{
	space.Replicated:    {{Step: "delete primary {key}", Weight: 8, Share: 0.4}},
	space.Alone:         {{Step: "delete primary {key}", Weight: 6, Share: 0.5}},
	space.Bypass:        {{Step: "delete primary " + space.SingleKey + " single=true", Weight: 8, Needs: space.SinglePut, Takes: space.SinglePut}},
	space.Merges:        {{Step: "delete primary {list}", Weight: 3, Share: 0.3}},
	space.InTransaction: {{Step: "delete primary {key}", Weight: 4, Share: 0.5}},
})

type deleteKey struct{ write }

func (s *deleteKey) parse(p *parser) {
	s.Entries = entries{entry(p.Key, nil)}
	s.parseOptions(p)
	s.Entries[0].Single = p.flag("single", "SingleDelete, for a key that was put once")
}

func (s *deleteKey) admit(a *admission.Step) {
	if s.Entries[0].Single {
		a.Uses("a single delete", admission.SingleDeletes|admission.UnseenByTransactions|admission.UnjudgedAfterRestore|admission.WritesFollowed)
	}
	s.write.admit(a)
}
