package checker

import (
	"maps"
	"strings"

	"github.com/stalemate-dev/stalemate/history"
)

// Damage is how much went wrong in a run, whether or not a check objects to it. Two
// sides with the same kinds of finding are told apart by it.
type Damage struct {
	// Keys counts those that were lost or read wrongly.
	Keys int `json:"keys"`
	// Failed counts the reads and writes that were not served.
	Failed int `json:"failed"`
	// UnavailableNS adds up the time for which each node failed or hung all that it was sent.
	UnavailableNS int64 `json:"unavailable_ns"`
}

// downtime is a node's unbroken run of operations that failed or hung.
type downtime struct {
	from, to int64
	failed   int
	open     bool
	// crashed says that the node ended unasked. The crash is then the damage, since the
	// length of the downtime says only how early in the run it came.
	crashed bool
}

// measureDamage counts the failures and the downtime. sizeFinding adds the keys.
func (c *run) measureDamage() {
	damage, nodes := new(Damage), make([]downtime, len(c.nodes))
	end := func(d *downtime) {
		if d.open && !d.crashed {
			damage.Failed += d.failed
			damage.UnavailableNS += c.suspensions.Ran(d.from, d.to)
		}
		*d = downtime{}
	}
	for i := range c.h.Len() {
		r := c.h.Row(i)
		if c.h.Kind(i) == history.Exit {
			nodes[c.nodeOf(r)].crashed = true
		}
		if !c.isProbe(i) {
			continue
		}
		d, served := &nodes[c.nodeOf(r)], c.served(i)
		if served && r.Return-r.Call <= int64(defaultHang) {
			end(d)
			continue
		}
		if !d.open {
			d.open, d.from = true, r.Call
		}
		d.to = max(d.to, r.Call, r.Return)
		if !served {
			d.failed++
		}
	}
	for i := range nodes {
		end(&nodes[i])
	}
	c.result.Damage = damage
}

// served reports whether a node served an operation. To lose a race, or to fail as the
// scenario expects, is to be served.
func (c *run) served(op int) bool {
	r, kind := c.h.Row(op), c.h.Kind(op)
	return r.Outcome() == history.OK ||
		r.Outcome() == history.Fail && (kind == history.Create || kind == history.CAS || r.Expect() == history.Fail)
}

// noteKey counts a key, or a member of one, as damaged.
func (g *violations) noteKey(k *key) {
	g.keys[k.name] = true
	if k.member != history.Null {
		g.members[k] = true
	}
}

// sizeFinding gives a finding what a comparison of two sides needs: its keys and its signature.
func (c *run) sizeFinding(f Finding, group findingKey, g *violations) Finding {
	maps.Copy(c.damagedKeys, g.keys)
	f.Keys, f.Members = max(len(g.keys), f.MissingKeys), len(g.members)
	c.result.Damage.Keys = max(len(c.damagedKeys), f.Keys)

	// Two releases may word one error differently, so a failure is known by its verb alone.
	offender, _ := c.h.Index(f.Op)
	f.Signature = strings.Trim(group.signature, "\x00 ")
	if c.h.Op(offender).Error != "" && f.Signature != "" {
		f.Signature = string(c.h.Kind(offender))
	}
	return f
}
