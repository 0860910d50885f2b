package verbs

import (
	"cmp"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
)

var compactVerb = define[compact](cluster.Verb{
	Name: "compact", Roles: onPrimary, Args: []string{"[FAMILY...]"}, Periodic: true, Help: "compacts families, all by default",
}, space.Moves{
	space.Replicated:   {{Step: "compact primary", Weight: 5, Share: 0.25, Gives: space.HaveTable}},
	space.Alone:        {{Step: "compact primary", Weight: 3, Share: 0.4, Gives: space.HaveTable}},
	space.WritesTables: {{Step: "put primary {key}", Then: []string{"compact primary force=true"}, Weight: 1}},
	space.ReadsTables:  {{Step: "compact primary force=true", Weight: 1}},
	space.Bulk: {
		{Step: "compact primary from={place} to={later-place} force={bool}", Weight: 5, Share: 0.4, Gives: space.HaveTable},
		{Step: "compact primary options={compact-option}", Weight: 3, Share: 0.3},
	},
	space.Timed: {{Step: "compact primary force={bool} trim=true", Weight: 6, Share: 0.6, Unless: space.ForgetsTimestamps}},
})

type compact struct {
	Families []string
	// From and To are both in the range. Empty is no bound.
	From, To   string
	Bottommost capi.Bottommost
	Fields     capi.Fields
	// Trim raises full_history_ts_low first.
	Trim   bool
	tuning tuned
}

func (s *compact) parse(p *parser) {
	s.Families, s.From, s.To = p.Args, p.text("from", "the first key"), p.text("to", "the last key")
	if key := cmp.Or(s.From, s.To); key != "" && len(s.Families) == 0 {
		s.Families = []string{family.Of(key)}
	}
	s.Fields, s.Trim = s.tuning.parseFields(p, capi.CompactOptions), p.flag("trim", "first give up the timestamps that no snapshot needs")
	switch force, given := p.choice("force", "true rewrites all of the bottommost level, and false leaves it alone"); {
	case !given:
		s.Bottommost = capi.ForceOptimized
	case force:
		s.Bottommost = capi.Force
	default:
		s.Bottommost = capi.IfHaveFilter
	}
}

func (s *compact) admit(a *admission.Step) {
	keys := nonEmpty(s.From, s.To)
	a.RefuseIf(s.To != "" && s.From > s.To, "the range from %q to %q is empty", s.From, s.To)
	a.RefuseIf(s.Trim && !a.Options.Timestamps(), "trim=true needs the comparator %s", options.TimestampComparator)
	s.tuning.admitFields(a, s.Fields)
	a.Range(s.Families, keys...)
	a.Keys(keys...)
	a.Families(s.Families...)
}

// run gives no event, since a compaction changes no promise.
func (s *compact) run(op *session.Op) cluster.Reply {
	reply := op.Send(s)
	op.CheckExisting(&reply)
	return reply
}

func (s *compact) Wire(c *wire.Codec) {
	c.Fields(&s.Families, &s.From, &s.To, (*int)(&s.Bottommost), (*string)(&s.Fields), &s.Trim)
}

func (*compact) Traits() node.Traits { return node.Traits{Settles: true} }

func (s *compact) Serve(j *node.Job) error {
	if s.Trim {
		if err := j.DB.TrimHistory(j.Families(s.Families)); err != nil {
			return err
		}
	}
	return j.DB.Compact(j.Families(s.Families), s.From, s.To, s.Bottommost, s.Fields)
}

func (s *compact) export(w *cpp.Writer) {
	level := map[capi.Bottommost]string{capi.IfHaveFilter: "kIfHaveCompactionFilter", capi.Force: "kForce", capi.ForceOptimized: "kForceOptimized"}
	w.Block(func() {
		w.Add("CompactRangeOptions compaction;")
		w.Add("compaction.bottommost_level_compaction = BottommostLevelCompaction::%s;", level[s.Bottommost])
		exportFields(w, "compaction", s.Fields)
		for _, name := range w.Families(s.Families) { // the C API hides the status, so the history does not have it
			w.Add("Print(Outcome(%s->CompactRange(compaction, %s%s, %s)));", w.DB.Name, w.DB.In(name), cpp.Bound(s.From), cpp.Bound(s.To))
		}
		w.Add("Settle(*%s);", w.DB.Name)
	})
}
