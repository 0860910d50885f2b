package verbs

import (
	"slices"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
)

// fixedOptions decide what is promised, or how a value is read, for the whole run.
var fixedOptions = []string{"manual_wal_flush", "wal_recovery_mode", "avoid_flush_during_recovery", "merge_operator", "allow_2pc", options.RefreshPeriod}

// changing is a step that changes options.
type changing struct {
	change session.OptionChange
	// malformed says why the options could not be read.
	malformed error
}

func (s *changing) parseChange(p *parser) {
	s.change.Options, s.malformed = options.Parse(p.text("options", `as "a=1;b=2"; they stay changed`))
	s.change.Families = p.family()
}

// admitChange admits the options. required says that the step has no use without any.
func (s *changing) admitChange(a *admission.Step, required bool) {
	a.Check(s.malformed)
	a.RefuseIf(s.change.Options == nil && (required || s.change.Families != nil), `say what to change, as in options="a=1;b=2"`)
	for _, o := range s.change.Options {
		a.RefuseIf(slices.Contains(fixedOptions, o.Name), "%s cannot change during a run, since the checks depend on it; set it under cluster.options", o.Name)
	}
	if a.Err == nil && s.change.Options != nil {
		for _, n := range a.Nodes {
			n.Change(s.change.Options)
		}
		a.Check(a.Options.Check())
	}
	a.Families(s.change.Families...)
}
