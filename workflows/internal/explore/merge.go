package explore

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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
		x.Reasons, x.Warnings = union(x.Reasons, part.Reasons), union(x.Warnings, part.Warnings)
	}
	if x.Sweep != nil {
		x.CountPoints()
	}
	x.Command = casesFlag.ReplaceAllString(x.Command, fmt.Sprint("--cases ", max(1, x.Cases+x.Skipped)))
	if x.Dir, err = rundir.New(out, name, x.Release); err != nil {
		return x, err
	}
	err = errors.Join(moveGroups(x.Dir, findingsFolder, x.Groups), moveGroups(x.Dir, unconfirmedFolder, x.Unconfirmed))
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
		count := all[i].Count + g.Count
		if cmp.Or(rank(g)-rank(all[i]), g.Length-all[i].Length) < 0 {
			all[i] = g
		}
		all[i].Count = count
	}
	return all
}

// moveGroups numbers the groups afresh, and gives their files those names.
func moveGroups(dir, folder string, groups []reports.Group) (err error) {
	for i := range groups {
		g := &groups[i]
		old := strings.TrimPrefix(g.Name, folder+"-")
		name := fmt.Sprintf("%02d", i+1) + strings.TrimPrefix(old, groupNumber.FindString(old))
		g.Name = strings.Replace(g.Name, old, name, 1)
		for _, file := range []*string{&g.File, &g.History, &g.Upstream.Program, &g.Upstream.Markdown} {
			if *file == "" {
				continue
			}
			to := filepath.Join(dir, filepath.Base(filepath.Dir(*file)), strings.Replace(filepath.Base(*file), old, name, 1))
			data, failed := os.ReadFile(*file)
			if failed == nil && file == &g.Upstream.Markdown { // it names the other files
				data = []byte(strings.ReplaceAll(string(data), old, name))
			}
			if failed == nil {
				failed = errors.Join(rundir.WriteIn(to, data), os.Remove(*file))
			}
			*file, err = to, errors.Join(err, failed)
		}
	}
	return err
}
