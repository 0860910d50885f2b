package cases

import (
	"context"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// A search meets thousands of races, so it takes more evidence than a single run
// to call a failure worse. It stops at once at sureChance, and accepts
// likelyChance when its runs or its time are spent.
const (
	sureChance   = 1e-4
	likelyChance = 1e-3
	leastWeighed = 3
	mostWeighed  = 400
	// A failure that does come again, but seldom, gets longer to show on the other side.
	weighRareFor = 40 * time.Second
	weighFor     = 10 * time.Second
)

// signs returns what the other side must show for a finding to be the same
// there. Which steps a race spoils is chance, so a race has only its kind.
func signs(d scenario.Draft, f checker.Finding) []string {
	if d.Concurrent() {
		return reports.Signs(f)[:1]
	}
	return reports.Signs(f)
}

// notShown returns the signs that none of a trial's findings has.
func notShown(signs []string, t Trial) []string {
	return slices.DeleteFunc(slices.Clone(signs), func(sign string) bool { return shows(t, sign) })
}

func shows(t Trial, sign string) bool {
	return slices.ContainsFunc(t.Result.Findings, func(f checker.Finding) bool { return slices.Contains(reports.Signs(f), sign) })
}

// gotAsFar reports whether the other side took every step that this one did.
func gotAsFar(there, here Trial) bool {
	if there.Result.MachineTrouble != "" {
		return false
	}
	return there.Taken > here.Taken || there.Taken == here.Taken && !there.Hung
}

// TryOtherSide runs a failed case on the other side, and marks the findings that
// do not show there. It drops those that the other side was stopped short of.
func (r *Runner) TryOtherSide(ctx context.Context, t Trial) (Trial, error) {
	there, err := r.Other.Try(ctx, t.Draft, Limit)
	var kept []checker.Finding
	for _, f := range t.Result.Findings {
		if worse := len(notShown(signs(t.Draft, f), there)) > 0; !worse || gotAsFar(there, t) {
			kept, t.Worse = append(kept, f), append(t.Worse, worse)
		}
	}
	t.Result.Findings = kept
	return t, err
}

// OnBothSides makes a shrinker's Try run each case that fails on the other side too.
func (r *Runner) OnBothSides(try Try) Try {
	return func(ctx context.Context, d scenario.Draft, limit time.Duration) (Trial, error) {
		t, err := try(ctx, d, limit)
		if err != nil || len(t.Result.Findings) == 0 {
			return t, err
		}
		return r.TryOtherSide(ctx, t)
	}
}

// Weigh runs a failure's case on both sides until the other side shows it, or
// the difference is beyond chance. The change is empty if neither happens.
func (r *Runner) Weigh(ctx context.Context, f Failure) (change reports.Change, d reports.Difference) {
	only, hits := signs(f.Draft, f.Finding), map[string]int{}
	var spentHere, spentThere time.Duration
	defer func(usual time.Duration) { r.Usual = usual }(r.Usual)
	for runs := 0; runs < mostWeighed && ctx.Err() == nil; runs++ {
		// Each side gets the same time, so a quick side makes up for a slow one.
		began, here := time.Now(), spentHere < spentThere
		if min(d.RunsHere, d.RunsThere) < leastWeighed {
			here = d.RunsHere < d.RunsThere
		}
		side := r.Other
		if here {
			side = r
		}
		r.matchOtherTimeout(f)
		t, err := side.Try(ctx, f.Draft, Limit)
		switch {
		case err != nil:
			return "", d
		case here:
			d.RunsHere, spentHere = d.RunsHere+1, spentHere+time.Since(began)
			for _, sign := range only {
				if shows(t, sign) {
					hits[sign]++
				}
			}
		default:
			if only, spentThere = notShown(only, t), spentThere+time.Since(began); len(only) == 0 {
				return reports.ChangeSame, d
			} else if gotAsFar(t, f.Trial) {
				d.RunsThere++
			} else if runs-d.RunsHere-d.RunsThere >= leastWeighed {
				return "", d
			}
		}
		d.Here = hits[slices.MaxFunc(only, func(a, b string) int { return hits[a] - hits[b] })]
		if min(d.RunsHere, d.RunsThere) < leastWeighed {
			continue
		}
		late := spentHere+spentThere > weighFor
		switch {
		case d.Chance() <= sureChance, late && d.Chance() <= likelyChance, late && d.Here == d.RunsHere && !f.Draft.Concurrent():
			return reports.ChangeWorse, d
		case d.Here == 0 && (late || f.Hangs()), spentHere+spentThere > weighRareFor && 2*d.Here < d.RunsHere:
			return "", d
		}
	}
	if d.Chance() <= likelyChance {
		change = reports.ChangeWorse
	}
	return change, d
}

// matchOtherTimeout gives a hang at least the other side's time-out. With a
// shorter one, a step that is slow on both sides would look worse here.
func (r *Runner) matchOtherTimeout(f Failure) {
	if f.Hangs() {
		r.Usual = max(r.Usual, r.Other.Usual)
	}
}
