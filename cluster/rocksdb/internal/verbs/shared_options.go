package verbs

import (
	"slices"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
)

// fixedOptions decide what is promised, or how a value is read, for the whole run.
var fixedOptions = []string{"manual_wal_flush", "wal_recovery_mode", "avoid_flush_during_recovery", "merge_operator", "allow_2pc", "comparator", options.RefreshPeriod}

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

// tuned is a step whose options= sets fields of one of the API's structs.
type tuned struct {
	of        capi.Struct
	malformed error
}

func (s *tuned) parseFields(p *parser, of capi.Struct) (fields capi.Fields) {
	var set options.Set
	s.of = of
	if text := p.text("options", "fields of "+of.Name+`, as in "`+of.Samples[0]+`"`); text == "" {
		return ""
	} else if s.malformed = set.UnmarshalText([]byte(text)); s.malformed == nil {
		fields, s.malformed = set.Fields(of)
	}
	return fields
}

func (s *tuned) admitFields(a *admission.Step, fields capi.Fields) {
	a.Check(s.malformed)
	a.Need(s.of.Features(fields)...)
}

// exportFields sets the fields of a variable.
func exportFields(w *cpp.Writer, variable string, fields capi.Fields) {
	for _, line := range cpp.Assignments(variable, fields) {
		w.Add("%s", line)
	}
}
