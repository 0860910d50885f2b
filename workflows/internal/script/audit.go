package script

import (
	"context"
	"errors"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/workflows/internal/audit"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

var auditVerb = Verb{
	Verb: cluster.Verb{Name: "audit", Help: "heal, read every key back and make one write, as the end of a run does"},
	Sort: Control, compile: (*compiler).audit,
}

func (c *compiler) audit(v Verb, s scenario.Step) (action, error) {
	if _, err := c.arguments(v, s); err != nil {
		return nil, err
	}
	if len(c.loads) > 0 || c.together > 0 {
		return nil, errors.New(`an audit runs alone; stop the workloads first, and keep it out of "together:"`)
	}
	c.tangled = true
	return func(ctx context.Context, s *Stage, _ int) error { return s.Audit(ctx) }, nil
}

// Audit looks at what the steps so far have left. No workload may be running.
func (s *Stage) Audit(ctx context.Context) error {
	if err := s.nemesis.Settle(ctx); err != nil {
		return err
	}
	a := &audit.Audit{Settings: s.auditing, Client: s.client, Nemesis: s.nemesis, Issued: s.Calls.keep}
	if s.wave != nil {
		a.Revived = &s.wave.revived
	}
	return a.Run(ctx)
}
