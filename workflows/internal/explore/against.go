package explore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/workflows/internal/generate"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

// addOtherSide readies what failures are compared with: --against, or else the
// release of --known-as if it can be had.
func (e *exploration) addOtherSide(ctx context.Context) error {
	r, j := e.runner, e.job
	against := r.Against
	if against == "" && j.Software.Release == "" {
		against = r.Judge.KnownAs
	}
	if against == "" {
		return nil
	}
	sides, err := r.OtherSides(against, []*suite.Job{j})
	want, named := sides[strings.ToLower(j.Scenario.System)]
	if err != nil || !named {
		return cmp.Or(err, fmt.Errorf("--against names no release of %s", j.Scenario.System))
	}
	other := j.On(want)
	r.Renew(ctx, other)
	switch err := other.Obstacle; {
	case err == nil:
		j.Other = other
	case r.Against == "":
		e.warn(fmt.Sprintf(`%s cannot be run here, so "known" is a guess from the shape of a case: %v`, against, err))
	case ctx.Err() == nil && (testbed.Mistake(err) || testbed.Unsupported(err)):
		return fmt.Errorf("--against: %w", err)
	default:
		j.Obstacle = fmt.Errorf("the other side: %w", err)
	}
	return nil
}

// against names the other side, if there is one.
func (e *exploration) against() string {
	if e.job.Other == nil {
		return ""
	}
	return e.job.Other.Tested()
}

// keepSharedTunings takes from a space the choices that the other side does not declare.
// A case has many options, so few would otherwise suit both.
func keepSharedTunings(space, other cluster.Space) {
	declared := map[string]bool{}
	for _, theme := range other.Themes {
		for _, tuning := range theme.Tunings {
			for _, choice := range tuning.Choices {
				declared[choice] = true
			}
		}
	}
	for _, theme := range space.Themes {
		for i, tuning := range theme.Tunings {
			theme.Tunings[i].Choices = slices.DeleteFunc(slices.Clone(tuning.Choices), func(choice string) bool { return !declared[choice] })
		}
	}
}

// offerOtherSide names the other side's software to the themes that restart on it, or leaves those out if there is none.
func offerOtherSide(themes []cluster.Theme, other *suite.Job) (kept []cluster.Theme) {
	for _, theme := range themes {
		at := slices.IndexFunc(theme.Pools, func(p cluster.Pool) bool { return p.Name == cluster.OtherSide })
		switch {
		case at < 0:
		case other == nil:
			continue
		case other.Software.Release != "":
			theme.Pools[at].Words = []cluster.Word{{Text: "release=" + other.Software.Release}}
		default:
			theme.Pools[at].Words = []cluster.Word{{Text: "build=" + strconv.Quote(other.Software.Build)}}
		}
		kept = append(kept, theme)
	}
	return kept
}

// bothCanRun tries a sample of the cases.
func (e *exploration) bothCanRun(ctx context.Context) bool {
	r, generator := e.newRunner(0), e.source.(*generated).generator
	for n := range int64(maxSkips) {
		if d := generator.Case(e.seed, n+1, generate.Steering{}); r.Supports(ctx, d) == nil && r.Other.Supports(ctx, d) == nil {
			return true
		}
	}
	return false
}
