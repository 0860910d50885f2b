// Package bisect finds the release in which a scenario's verdict changes.
package bisect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/catalog"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
)

// Run finds two neighbouring releases on which a scenario's verdict differs.
// releases is "A..B", with either end left out for all on that side, or a list
// with commas. If kind is not empty, only findings of that kind count. An error
// is a mistake in the input, and means that nothing was started.
func Run(ctx context.Context, r *suite.Runner, source catalog.Source, releases, kind string) (b reports.Bisection, err error) {
	if kind, err = rundir.FindingKind(kind); err != nil {
		return b, err
	}
	asked, err := parseReleases(releases)
	if err != nil {
		return b, fmt.Errorf("--releases: %w", err)
	}
	j, err := r.Parse(source)
	if err == nil {
		err = cmp.Or(j.Configure(ctx, r.Systems), j.Scenario.NeedSteps())
	}
	if err == nil {
		err = r.Begin(ctx)
	}
	if err != nil {
		return b, err
	}
	s := j.Scenario
	b = reports.Bisection{Format: history.Format, Stalemate: buildinfo.Version(), Scenario: s.Name, Tried: []reports.Try{}, Untested: []string{}, Warnings: []string{}}
	all, incomplete := candidates(ctx, r, j.System, asked)
	if incomplete != nil {
		b.Warnings = append(b.Warnings, "only the releases that are known here were searched: "+incomplete.Error())
	} else if len(all) < 2 {
		return b, fmt.Errorf("--releases %s has %d releases of %s that can run; it takes two", releases, len(all), s.System)
	}
	seed := r.SeedFor(s)
	before, after := bisect(all, func(release string) checker.Verdict {
		if ctx.Err() != nil {
			return reports.Skipped
		}
		try := tryRelease(ctx, r, j, release, kind, seed)
		r.Progress.Note(try.Summary())
		b.Tried = append(b.Tried, try)
		return try.Verdict
	})
	if before < after && ctx.Err() == nil {
		b.Before, b.After, b.Untested = all[before], all[after], all[before+1:after]
	}
	switch {
	case b.Before == "":
		b.Exit = reports.ExitInconclusive
	case slices.ContainsFunc(b.Tried, func(t reports.Try) bool { return t.Release == b.Before && t.Verdict == checker.Violated }):
		b.Change = "fixed"
	default:
		b.Change = "broken"
	}
	return b, nil
}

// bisect returns the places of two releases with different verdicts, and none
// that has a verdict between them; or one place twice, if the ends agree.
func bisect(releases []string, verdict func(string) checker.Verdict) (before, after int) {
	seen := make([]checker.Verdict, len(releases))
	decided := func(i int) bool {
		if seen[i] == "" {
			seen[i] = verdict(releases[i])
		}
		return seen[i] == checker.Held || seen[i] == checker.Violated
	}
	for after = len(releases) - 1; before < after && !decided(before); {
		before++
	}
	for before < after && !decided(after) {
		after--
	}
	if before >= after || seen[before] == seen[after] {
		return 0, 0
	}
	for {
		var between []int
		for i := before + 1; i < after; i++ {
			if seen[i] == "" {
				between = append(between, i)
			}
		}
		if between == nil {
			return before, after
		}
		switch middle := between[len(between)/2]; {
		case !decided(middle):
		case seen[middle] == seen[before]:
			before = middle
		default:
			after = middle
		}
	}
}

// tryRelease goes by the verdict, whatever is known. With Repeat, one violation
// decides, and otherwise one run that held.
func tryRelease(ctx context.Context, r *suite.Runner, of *suite.Job, release, kind string, seed int64) reports.Try {
	try := reports.Try{Release: release, Verdict: reports.Skipped}
	for i := range int64(max(1, r.Repeat)) {
		j := of.On(r.Want(release, ""))
		r.Renew(ctx, j)
		run := r.Execute(ctx, j, seed+i)
		at := slices.IndexFunc(run.Findings, func(f checker.Finding) bool { return kind == "" || f.Kind == kind })
		// A known bug that is missing gives a reason too, and is just what is looked for.
		doubts := len(run.Reasons) - len(run.Missing)
		switch {
		case at >= 0:
			return reports.Try{Release: release, Verdict: checker.Violated, Detail: run.Findings[at].Message, Dir: run.Dir}
		case doubts == 0:
			try = reports.Try{Release: release, Verdict: checker.Held, Dir: run.Dir}
		case try.Verdict == reports.Skipped:
			try.Detail, try.Dir = run.Reasons[0], run.Dir
		}
		if j.Obstacle != nil || ctx.Err() != nil {
			break
		}
	}
	return try
}

// releaseRange is a list of releases, or else those from one end to the other.
type releaseRange struct {
	list     []*version.Version
	from, to *version.Version
}

func parseReleases(text string) (r releaseRange, err error) {
	number := func(text string) *version.Version {
		v, bad := version.NewVersion(text)
		if bad != nil || v.Prerelease() != "" {
			err = cmp.Or(err, fmt.Errorf("%.40q is not a release number; write A..B, such as 8.11.4..11.8.1, or A,B,C", text))
		}
		return v
	}
	text = strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(text), " ", ""), "v", "")
	from, to, isRange := strings.Cut(text, "..")
	if !isRange {
		for one := range strings.SplitSeq(text, ",") {
			r.list = append(r.list, number(one))
		}
		return r, err
	}
	if from != "" {
		r.from = number(from)
	}
	if to != "" {
		r.to = number(to)
	}
	if err == nil && r.from != nil && r.to != nil && r.from.GreaterThan(r.to) {
		r.from, r.to = r.to, r.from
	}
	return r, err
}

// candidates lists the releases to search, oldest first. An error says why some
// may be missing; the range's own ends are then taken on trust.
func candidates(ctx context.Context, r *suite.Runner, system cluster.System, asked releaseRange) (releases []string, incomplete error) {
	all := asked.list
	if all == nil {
		var listed []string
		incomplete = errors.New(system.Name() + " cannot list its releases; write them as A,B,C")
		if publisher, ok := system.(cluster.Publisher); ok {
			listed, incomplete = publisher.Releases(ctx, r.Progress)
		}
		for _, release := range listed {
			v, err := version.NewVersion(release)
			if err == nil && (asked.from == nil || !v.LessThan(asked.from)) && (asked.to == nil || !v.GreaterThan(asked.to)) {
				all = append(all, v)
			}
		}
		if incomplete != nil {
			all = slices.DeleteFunc(append(all, asked.from, asked.to), func(v *version.Version) bool { return v == nil })
		}
	}
	slices.SortStableFunc(all, (*version.Version).Compare)
	for _, v := range slices.CompactFunc(all, (*version.Version).Equal) {
		releases = append(releases, v.Original())
	}
	return releases, incomplete
}
