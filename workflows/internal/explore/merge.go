package explore

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
)

var (
	groupNumber = regexp.MustCompile(`\d+`)
	casesFlag   = regexp.MustCompile(`--cases \d+`)
)

// Merge joins the parts of a search on one release, in a new folder under out. Each of missing says
// why a part is not there, and makes the whole inconclusive. The groups' files are moved there.
func Merge(out string, parts []reports.Exploration, missing []string, strict bool) (x reports.Exploration, err error) {
	x = parts[0]
	x.Groups, x.Unconfirmed, x.Reasons, x.Warnings = []reports.Group{}, []reports.Group{}, append([]string{}, missing...), nil
	x.Differences, x.Coverage, x.Tried = nil, nil, map[string]int64{}
	name := "explore " + x.System
	if x.Sweep != nil {
		x.Sweep = new(*x.Sweep)
		x.Sweep.Map, name = nil, x.Sweep.Scenario
	}
	for i, part := range parts {
		if i > 0 {
			addCounts(&x, part)
		}
		if x.Sweep != nil && part.Sweep != nil {
			x.Sweep.Map = append(x.Sweep.Map, part.Sweep.Map...)
		}
		x.Groups, x.Unconfirmed = joinGroups(x.Groups, part.Groups), joinGroups(x.Unconfirmed, part.Unconfirmed)
		x.Differences = joinGroups(x.Differences, part.Differences)
		for verb, count := range part.Tried {
			x.Tried[verb] += count
		}
		x.Reasons, x.Warnings = union(x.Reasons, part.Reasons), union(x.Warnings, part.Warnings)
	}
	if x.Sweep != nil {
		x.CountPoints()
	}
	x.Command = casesFlag.ReplaceAllString(x.Command, fmt.Sprint("--cases ", max(1, x.Cases+x.Skipped)))
	if x.Dir, err = rundir.New(out, name, x.Release); err != nil {
		return x, err
	}
	m := mover{dir: x.Dir}
	err = errors.Join(m.move(findingsFolder, x.Groups), m.move(unconfirmedFolder, x.Unconfirmed), m.move(differencesFolder, x.Differences))
	for _, g := range x.Groups {
		err = errors.Join(err, m.move(waysFolder, g.Ways))
	}
	requireTried(&x)
	conclude(&x, strict)
	return x, errors.Join(err, saveReport(x))
}

func addCounts(x *reports.Exploration, part reports.Exploration) {
	x.Cases += part.Cases
	x.Judged += part.Judged
	x.Failing += part.Failing
	x.Unshrunk += part.Unshrunk
	x.Skipped += part.Skipped
	x.Uncompared += part.Uncompared
	x.DroppedSteps += part.DroppedSteps
	x.ShrinkRuns += part.ShrinkRuns
	x.Jobs += part.Jobs
	x.DurationNS = max(x.DurationNS, part.DurationNS)
}

func union(all, more []string) []string {
	for _, text := range more {
		if !slices.Contains(all, text) {
			all = append(all, text)
		}
	}
	return all
}

// joinGroups keeps, of two groups that are one, that which fails the search, and else the shorter.
func joinGroups(all, more []reports.Group) []reports.Group {
	rank := func(g reports.Group) int {
		if g.Fails() {
			return 0
		}
		return 1
	}
	for _, g := range more {
		i := slices.IndexFunc(all, func(old reports.Group) bool { return old.Key == g.Key })
		if i < 0 {
			all = append(all, g)
			continue
		}
		count, ways := all[i].Count+g.Count, joinWays(all[i].Ways, g.Ways)
		if cmp.Or(rank(g)-rank(all[i]), g.Length-all[i].Length) < 0 {
			all[i] = g
		}
		all[i].Count, all[i].Ways = count, ways
	}
	return all
}

func joinWays(all, more []reports.Group) []reports.Group {
	all = slices.Clone(all)
	for _, w := range more {
		if i := slices.IndexFunc(all, func(old reports.Group) bool { return old.Kind == w.Kind && slices.Equal(old.Shape, w.Shape) }); i >= 0 {
			all[i].Count += w.Count
		} else {
			all = append(all, w)
		}
	}
	return all
}

// mover numbers groups afresh as it moves their files into dir.
type mover struct {
	dir   string
	moved int
}

func (m *mover) move(folder string, groups []reports.Group) (err error) {
	for i := range groups {
		m.moved++
		old := groups[i].Name
		err = errors.Join(err, moveFiles(&groups[i], m.dir, folder, strings.Replace(old, groupNumber.FindString(old), fmt.Sprintf("%02d", m.moved), 1)))
	}
	return err
}
