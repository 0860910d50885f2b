package checker

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/checker/internal/rule"
	"github.com/stalemate-dev/stalemate/internal/words"

	"github.com/stalemate-dev/stalemate/internal/leaders"
)

const noLeader = "no-leader"

var leaderlessCheck = check{
	name:           "leaderless",
	help:           "no group is without a leader for longer than this; takes a duration, or a list of {nodes, max}",
	finds:          []findingKind{{noLeader, "was not replaced as leader in time"}},
	nothingToJudge: "no leader was recorded",
	parse:          parseLeaderless,
}

// leaderRule is one entry under leaderless.
type leaderRule struct {
	// nodes picks the groups that one of them has led. None means every group.
	nodes []string
	max   time.Duration
}

func parseLeaderless(c *check, value string) error {
	value = rule.ExpandDuration(value)
	var rules []leaderRule
	c.judge = func(r *run, t *checkState) { r.judgeLeaderless(t, rules) }
	return rule.Each(value, errors.New("expected a duration such as 5s, or a list such as [{nodes: [pd], max: 5s}]"), func(text rule.Text) error {
		r := leaderRule{max: -1}
		if err := text.Decode(rule.Nodes("nodes", &r.nodes), rule.Duration("max", &r.max)); err != nil {
			return err
		} else if r.max < 0 {
			return errors.New(`an entry needs "max:"`)
		}
		rules, c.nodes = append(rules, r), append(c.nodes, r.nodes...)
		return nil
	})
}

func (c *run) judgeLeaderless(t *checkState, rules []leaderRule) {
	periods := leaders.Periods(c.h)
	for _, entry := range rules {
		covered := map[string]bool{}
		for _, p := range periods {
			n := c.nodes[c.nodeOf(c.h.Row(p.First))]
			covered[p.Group] = covered[p.Group] || rule.Allows(entry.nodes, n.name, n.role)
		}
		if entry.nodes != nil && !slices.ContainsFunc(periods, func(p leaders.Period) bool { return covered[p.Group] }) {
			t.markInconclusive(words.Clip(strings.Join(entry.nodes, ", ")) + " never led a group")
		}
		for _, p := range periods {
			if !covered[p.Group] {
				continue
			}
			t.judged.add(int32(p.First))
			if p.Leader == "" {
				c.judgeVacancy(t, entry, p)
			}
		}
	}
}

// judgeVacancy blames a time without a leader on the node that led before it.
func (c *run) judgeVacancy(t *checkState, entry leaderRule, p leaders.Period) {
	length := c.suspensions.Ran(c.h.Row(p.First).Call, c.h.Row(p.Last).Call)
	if length <= int64(entry.max) {
		if p.Open {
			t.markInconclusive("the history ends while " + words.Clip(p.Group) + " has no leader")
		}
		return
	}
	blamed, span := p.Previous, words.Duration(length)
	if blamed < 0 {
		blamed = p.Last
	}
	if p.Open {
		span = "at least " + span
	}
	if g := c.reportIn(t, findingKey{kind: noLeader, node: c.nodeOf(c.h.Row(blamed))}, int32(p.First)); g.newWorst(length) {
		g.example = example{
			lines:   []line{{op: int32(p.First)}, {int32(p.Last), "after " + span + " without a leader"}},
			message: fmt.Sprintf("%s had no leader for %s; the limit is %s", words.Clip(p.Group), span, entry.max),
		}
	}
}
