package checker

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/leaders"
	"github.com/stalemate-dev/stalemate/internal/words"
)

// This file says when a follower's refusal is no failure, and keeps refusals from passing for a test.

const (
	// noticeTime is how long after its election a leader may be recorded.
	noticeTime = int64(time.Second)
	// followTime is how long a load may go on asking only followers once there is a leader.
	followTime = int64(5 * time.Second)
)

// term is a time in which one node led a role.
type term struct {
	period
	leader string
}

// termsOf returns the terms of a node's role, in order. A role that has followers is one group.
func (c *run) termsOf(node string) []term {
	if c.terms == nil {
		c.terms = map[string][]term{}
		for _, p := range leaders.Periods(c.h) {
			t := term{period{c.h.Row(p.First).Call, c.h.Row(p.Last).Call}, p.Leader}
			if p.Open {
				t.to = math.MaxInt64
			}
			if role := c.roles[p.Leader]; p.Leader != "" {
				c.terms[role] = append(c.terms[role], t)
			}
		}
	}
	return c.terms[c.roles[node]]
}

// saysItFollows reports whether a node refused operation i as a follower would.
func (c *run) saysItFollows(i int) bool {
	return c.h.Row(i).Outcome() == history.Refused && c.h.Excuse(i) == history.ByFollower
}

// rightlyRefused reports whether the history bears that out: another node led, or was about to be recorded as leading.
func (c *run) rightlyRefused(i int) bool {
	if !c.saysItFollows(i) {
		return false
	}
	r := c.h.Row(i)
	node := c.h.Text(r.Node)
	terms := c.termsOf(node)
	for _, t := range terms[firstEndingAfter(terms, r.Call):] {
		if t.from > r.Return+noticeTime {
			break
		} else if t.leader != node {
			return true
		}
	}
	return false
}

func firstEndingAfter(terms []term, at int64) int {
	return sort.Search(len(terms), func(i int) bool { return terms[i].to >= at })
}

// claimLeaderWasAsked keeps a run from holding on what followers refused. Each such verb must have
// succeeded, for the steps and for the load, and the load must have gone on to each new leader.
func (c *run) claimLeaderWasAsked() {
	if !c.hasFailures || len(c.findings) > 0 {
		return
	}
	// A stretch is one verb's operations: those of the steps, or else of the load.
	type stretch struct {
		kind history.Kind
		load bool
	}
	var refused []stretch
	succeeded := map[stretch]bool{}
	// astraySince is the first refusal since the load last reached the leader, or since that was elected.
	// askedUntil is when the leader last answered it.
	astraySince, askedUntil := map[stretch]int64{}, map[stretch]int64{}
	for i := range c.h.StepsLen() {
		r := c.h.Row(i)
		if r.Audit() || !c.isFinishedRequest(i) {
			continue
		}
		s := stretch{c.h.Kind(i), r.Expect() == ""}
		if r.Outcome() == history.OK {
			succeeded[s], succeeded[stretch{kind: s.kind}] = true, true
		}
		if !c.saysItFollows(i) && len(refused) == 0 {
			continue
		}
		node := c.h.Text(r.Node)
		terms := c.termsOf(node)
		at := firstEndingAfter(terms, r.Call)
		led := at < len(terms) && terms[at].from <= r.Call
		since, astray := astraySince[s]
		switch {
		case c.saysItFollows(i) && !slices.Contains(refused, s):
			refused = append(refused, s)
		case !led || !s.load:
		case terms[at].leader == node:
			delete(astraySince, s)
			askedUntil[s] = max(askedUntil[s], r.Return)
		case !c.saysItFollows(i) || r.Call < askedUntil[s]:
		case !astray || since < terms[at].from:
			astraySince[s] = r.Call
		case c.suspensions.Ran(since, r.Call) > followTime:
			c.result.addReason(fmt.Sprintf("For over %s the load sent its %s operations only to followers, while %s led",
				time.Duration(followTime), words.Clip(string(s.kind)), words.Clip(terms[at].leader)), followHint)
			return
		}
	}
	for _, s := range refused {
		if !succeeded[s] {
			c.result.addReason(fmt.Sprintf("Followers refused %s, and none succeeded", words.Clip(string(s.kind))), followHint)
		}
	}
}

const followHint = "name the node as leader, as in write=leader"
