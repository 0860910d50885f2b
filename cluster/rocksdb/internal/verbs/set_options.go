package verbs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
	"github.com/stalemate-dev/stalemate/history"
)

var setOptionsVerb = define[setOptions](cluster.Verb{
	Name: "set-options", Roles: onPrimary, Help: "calls SetOptions, on all families by default",
}, space.Moves{
	space.OptionChanges: {
		{Step: "set-options primary options={change}", Weight: 4, Share: 0.25},
		{Step: "set-options primary db=true options={db-change}", Weight: 2, Share: 0.1, Needs: string(capi.DBOptions)},
		{Step: "set-options primary options=prefix_extractor={extractor}", Weight: 8, Share: 0.5, Needs: space.HasPrefixes, ReadBack: true},
	},
}).optional("SetOptions")

type setOptions struct {
	// Options are those of the step that were not left out.
	Options  capi.Options
	Families []string
	WholeDB  bool
	changing
}

func (s *setOptions) parse(p *parser) {
	s.parseChange(p)
	s.Families, s.WholeDB = s.change.Families, p.flag("db", "SetDBOptions")
}

func (s *setOptions) admit(a *admission.Step) {
	if s.WholeDB {
		a.RefuseIf(s.Families != nil && s.change.Options != nil, "db=true is for the whole database; drop it or family=")
		a.Need(capi.DBOptions)
	}
	s.admitChange(a, true)
}

func (s *setOptions) run(op *session.Op) cluster.Reply {
	s.Options = op.Target.Options.Kept(s.change.Options).Texts()
	if s.Options == nil {
		return cluster.Reply{Outcome: history.OK}
	}
	reply := op.Send(s)
	op.KeepChange(s.change, reply.Outcome)
	return reply
}

func (s *setOptions) Wire(c *wire.Codec) { c.Fields(&s.Options, &s.Families, &s.WholeDB) }

// changesExtractor reports whether the node's Config must follow, since scans take the prefix extractor from there.
func (s *setOptions) changesExtractor() bool {
	return slices.ContainsFunc(s.Options, func(text string) bool { return strings.HasPrefix(text, prefixExtractor) })
}

func (s *setOptions) Traits() node.Traits { return node.Traits{Alone: s.changesExtractor()} }

func (s *setOptions) Serve(j *node.Job) error {
	if s.WholeDB {
		return j.DB.SetDBOptions(s.Options)
	}
	for _, name := range j.Families(s.Families) {
		if err := j.DB.SetOptions(name, s.Options); err != nil {
			return err
		}
		if s.changesExtractor() {
			j.Config = j.Config.With(s.Options, []string{name})
		}
	}
	return nil
}

func (s *setOptions) export(w *cpp.Writer) {
	pairs := cpp.List(w.ChangeOptions(s.change.Options, s.Families), func(text string) string {
		name, value := capi.SplitOption(text)
		return fmt.Sprintf("{%s, %s}", cpp.Quote(name), cpp.Quote(value))
	})
	if s.WholeDB {
		w.Status("%s->SetDBOptions(%s)", w.DB.Name, pairs)
		return
	}
	for _, name := range w.Families(s.Families) {
		w.Status("%s->SetOptions(%s%s)", w.DB.Name, w.DB.In(name), pairs)
	}
}
