package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

const defaultBudget = time.Minute

// Run gates a system, and writes its reports in the runner's Out. An error is a mistake in
// the input, and means that nothing was started.
func Run(ctx context.Context, r *suite.Runner, what Request) (reports.Gate, error) {
	g := &gate{Request: what, runner: new(*r), underFault: map[string][]reports.Run{}}
	g.For = cmp.Or(g.For, defaultBudget)
	if err := g.prepare(ctx); err != nil {
		return reports.Gate{}, err
	}
	if g.subject.Obstacle != nil {
		g.doubt("the software", g.subject.Obstacle.Error())
		return g.finish(ctx), nil
	}
	required, err := g.planRequired(ctx)
	if err == nil {
		err = g.runner.Begin(ctx)
	}
	if err == nil {
		// A folder that is used again must not keep the last gate's green page if this one is killed.
		err = g.save(false)
	}
	if err != nil {
		return reports.Gate{}, err
	}
	defer g.measure(ctx)()
	g.began = time.Now()
	g.runStages(ctx, required)
	return g.finish(ctx), nil
}

// prepare checks the request, and fetches both sides. It leaves a fetch that failed as the subject's obstacle.
func (g *gate) prepare(ctx context.Context) (err error) {
	r := g.runner
	if g.MinReach != nil && r.Against == "" {
		return errors.New("--min-reach goes with --against")
	}
	if err := cmp.Or(r.Judge.Validate(), g.Validate()); err != nil {
		return err
	}
	if g.subject, err = r.OfSystem(ctx, "gate", g.System); err != nil {
		return err
	}
	j := g.subject
	r.Seed = new(r.SeedFor(j.Scenario))
	j.Obstacle = j.Prepare(ctx)
	if j.Obstacle == nil && r.Against != "" {
		sides, err := r.OtherSides(r.Against, []*suite.Job{j})
		want, named := sides[strings.ToLower(j.Scenario.System)]
		if err != nil || !named {
			return cmp.Or(err, fmt.Errorf("--against names no release of %s", j.Scenario.System))
		}
		j.Other = j.On(want)
		r.Renew(ctx, j.Other)
		if j.Other.Obstacle != nil {
			j.Obstacle = fmt.Errorf("--against: %w", j.Other.Obstacle)
		}
	}
	if ctx.Err() == nil && (testbed.Mistake(j.Obstacle) || testbed.Unsupported(j.Obstacle)) {
		return j.Obstacle
	}
	g.began = time.Now()
	g.report = reports.Gate{
		Format: history.Format, Stalemate: buildinfo.Version(), System: j.Scenario.System, Release: j.Software.Release, Build: j.Software.Build,
		Against: r.Against, Runtime: r.Runtime.Name(), Seed: *r.Seed, Dir: r.Out, Groups: []reports.Group{},
	}
	return nil
}
