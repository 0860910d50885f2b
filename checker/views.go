package checker

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

const viewsDisagree = "views-disagree"

var viewsAgreeCheck = check{
	name:           "views-agree",
	help:           "a get and a scan on one node agree",
	finds:          []findingKind{{viewsDisagree, "gave a get and a scan that disagree on %s"}},
	nothingToJudge: "no node answered a get and a scan of one key with nothing between them",
	byKey: func(c *run, t *checkState) keyJudge {
		return keyJudge{judge: (&viewCheck{run: c, checkState: t, quiet: make([]quietPeriod, len(c.nodes))}).judge}
	},
}

// viewCheck compares a node's gets with its scans within each quiet period: a time in which
// the key cannot have been written, and the node cannot have caught up or opened.
type viewCheck struct {
	*run
	*checkState
	seen   []effectTime
	writes periods
	quiet  []quietPeriod // by node
	// busy has the nodes whose quiet period has a read.
	busy []int32
}

type quietPeriod struct {
	writeGap, refreshGap int
	gets, scans          []*register.Read
}

func (c *viewCheck) judge(k *key) {
	if k.member != history.Null || len(c.byPrefix) == 0 {
		return
	}
	c.findWrites(k)
	c.busy = c.busy[:0]
	for i := range c.key.Reads {
		r := &c.key.Reads[i]
		writeGap, refreshGap := c.writes.gap(r), c.nodes[r.Node].refreshes.gap(r)
		if writeGap < 0 || refreshGap < 0 || c.fromThePast(r) {
			continue
		}
		now := &c.quiet[r.Node]
		if len(now.gets)+len(now.scans) == 0 {
			c.busy = append(c.busy, r.Node)
		} else if now.writeGap != writeGap || now.refreshGap != refreshGap {
			c.endQuietPeriod(k, r.Node)
		}
		now.writeGap, now.refreshGap = writeGap, refreshGap
		if c.verbs[r.Op] == gets {
			now.gets = append(now.gets, r)
		} else {
			now.scans = append(now.scans, r)
		}
	}
	for _, node := range c.busy {
		c.endQuietPeriod(k, node)
	}
}

// findWrites finds when a write of the key, even a failed one, can take effect. A write
// whose outcome is unknown can take effect at any time until a read shows it.
func (c *viewCheck) findWrites(k *key) {
	c.seen, c.writes = c.effectTimes(c.seen), c.writes[:0]
	next := 1
	for _, at := range k.refs {
		if !c.verbs[at.op].writes() {
			continue
		}
		w, possible := c.write(at)
		if possible && !k.appended {
			if w.Return == register.Never {
				w.Return = c.seen[next].at
			}
			next++
		}
		c.writes = append(c.writes, period{w.Call, w.Return})
	}
	c.writes = c.writes.merged()
}

func (c *viewCheck) endQuietPeriod(k *key, node int32) {
	now := &c.quiet[node]
	switch {
	case len(now.gets) == 0 || len(now.scans) == 0:
	case c.nodes[node].selfRefreshing:
		c.compareBetweenGets(k, now)
	default:
		c.compareAll(k, now)
	}
	now.gets, now.scans = now.gets[:0], now.scans[:0]
}

// compareAll reports each scan that differs from any get.
func (c *viewCheck) compareAll(k *key, now *quietPeriod) {
	first := now.gets[0]
	odd := slices.IndexFunc(now.gets, func(r *register.Read) bool { return r.Value != first.Value })
	for _, scan := range now.scans {
		c.markAll(&c.judged, scan)
		if scan.Value != first.Value {
			c.report(k, scan, first)
		} else if odd >= 0 {
			c.report(k, scan, now.gets[odd])
		}
	}
}

// compareBetweenGets reports each scan that differs from two equal gets, one on
// each side of it. A value written twice may have come back, so it proves nothing.
func (c *viewCheck) compareBetweenGets(k *key, now *quietPeriod) {
	returned := slices.Clone(now.gets)
	slices.SortStableFunc(returned, func(a, b *register.Read) int { return cmp.Compare(a.Return, b.Return) })
	last := map[register.Value]*register.Read{}
	for _, get := range now.gets {
		if get.OneSource {
			last[get.Value] = get
		}
	}
	// Of the values read so far, best has the two whose last get comes latest.
	var best [2]struct{ before, after *register.Read }
	for _, scan := range now.scans {
		for ; len(returned) > 0 && returned[0].Return < scan.Call; returned = returned[1:] {
			before, after := returned[0], last[returned[0].Value]
			switch {
			case after == nil || after == best[0].after || after == best[1].after:
			case best[0].after == nil || after.Call > best[0].after.Call:
				best[1] = best[0]
				best[0].before, best[0].after = before, after
			case best[1].after == nil || after.Call > best[1].after.Call:
				best[1].before, best[1].after = before, after
			}
		}
		for _, pair := range best {
			if pair.after != nil && pair.after.Call > scan.Return {
				c.markAll(&c.judged, scan)
				if pair.after.Value != scan.Value {
					c.report(k, scan, pair.before, pair.after)
				}
			}
		}
	}
}

func (c *viewCheck) report(k *key, scan *register.Read, gets ...*register.Read) {
	g := c.reportRead(c.checkState, viewsDisagree, scan, "")
	if !g.newWorst(-scan.Call) {
		return
	}
	g.example = example{
		keys:  []history.Symbol{k.name},
		lines: []line{{scan.Op, "get said " + c.state(k, gets[0].Value)}},
		message: fmt.Sprintf("on %s, get read %s and scan read %s, with no write or catch-up between them",
			c.nodes[scan.Node].label(), c.reading(k, gets[0].Value), c.reading(k, scan.Value)),
	}
	for _, get := range gets {
		g.example.lines = append(g.example.lines, line{op: get.Op})
	}
}
