package triage

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/reports"
)

var groupNumber = regexp.MustCompile(`\d+`)

// Merge gives a report the groups of a search's parts, and moves their files into its folder.
func Merge(x *reports.Exploration, parts []reports.Exploration) error {
	x.Groups, x.Unconfirmed, x.Differences = []reports.Group{}, []reports.Group{}, nil
	for _, part := range parts {
		x.Groups, x.Unconfirmed = joinGroups(x.Groups, part.Groups), joinGroups(x.Unconfirmed, part.Unconfirmed)
		x.Differences = joinGroups(x.Differences, part.Differences)
	}
	m := mover{dir: x.Dir}
	err := errors.Join(m.move(FindingsFolder, x.Groups), m.move(unconfirmedFolder, x.Unconfirmed), m.move(differencesFolder, x.Differences))
	for _, g := range x.Groups {
		err = errors.Join(err, m.move(waysFolder, g.Ways))
	}
	return err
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
