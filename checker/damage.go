package checker

import (
	"fmt"
	"maps"
	"strings"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/internal/words"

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
		*d = downtime{to: d.to}
	}
	for i := range c.h.Len() {
		r := c.h.Row(i)
		if c.h.Kind(i) == history.Exit {
			nodes[c.nodeOf(r)].crashed = true
		}
		if !c.isProbe(i) || c.rightlyRefused(i) {
			continue
		}
		d, served := &nodes[c.nodeOf(r)], c.served(i)
		if served && r.Return-r.Call <= int64(defaultHang) {
			end(d)
			continue
		}
		if !d.open {
			d.open, d.from = true, max(r.Call, d.to) // operations overlap, and no time counts twice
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

// sizeFinding gives a finding what a comparison of two sides needs: its keys and its signature.
func (c *run) sizeFinding(f Finding, group findingKey, g *violations) Finding {
	maps.Copy(c.damagedKeys, g.keys)
	f.Keys, f.Members = max(len(g.keys), f.MissingKeys), len(g.members)
	c.result.Damage.Keys = max(len(c.damagedKeys), f.Keys)

	// Two releases may word one error differently, so a failure is known by its verb alone.
	offender, _ := c.h.Index(f.Op)
	f.Signature = strings.Trim(group.signature, "\x00 ")
	if c.h.Op(offender).Error != "" && f.Signature != "" && f.Anomaly == "" {
		f.Signature = string(c.h.Kind(offender))
	}
	return f
}

// missingKeys counts, for each listing, the keys that it wrongly lacks. Each element is the
// difference from the previous listing's count, so adding to a range changes only two
// elements.
type missingKeys []int32

// missingOf returns the counts for a kind of finding. A read is lost or stale,
// never both, so those two kinds add up.
func (c *run) missingOf(kind string) *missingKeys {
	switch kind {
	case lostRead, staleRead:
		return &c.missing[0]
	case notLinearizable:
		return &c.missing[1]
	}
	return nil
}

// noteMissing counts a key against a scan that lacks it, and against the scans
// folded into that one which start after t.
func (c *run) noteMissing(kind string, r *register.Read, p register.Allowance, t int64) {
	if r.Value != register.Absent || c.verbs[r.Op] != scans {
		return
	}
	counts := c.missingOf(kind)
	if *counts == nil {
		*counts = make(missingKeys, len(c.listings)+1)
	}
	folded := c.folded(r, func(earlier *register.Read) bool { return p.Start(earlier) > t })
	(*counts)[c.placeOf[r.Op]-1-(folded.hi-folded.lo)]++
	(*counts)[c.placeOf[r.Op]]--
}

// sizeShortScan says how much a finding's offender lacked, if it is a scan that lacked several keys.
func (c *run) sizeShortScan(f *Finding, offender int32) {
	counts := c.missingOf(f.Kind)
	if counts == nil || *counts == nil || c.verbs[offender] != scans {
		return
	}
	missing := 0
	for _, change := range (*counts)[:c.placeOf[offender]] {
		missing += int(change)
	}
	if missing < 2 {
		return
	}
	f.MissingKeys, f.OfKeys = missing, missing+len(c.h.Entries(int(offender)))
	f.Message = fmt.Sprintf("a scan lacked %d of %d keys; for one of them, %s", f.MissingKeys, f.OfKeys, f.Message)
	for i := range f.Witness {
		w := &f.Witness[i]
		if op, _ := c.h.Index(w.ID); c.h.Kind(op) == history.Scan {
			w.Result = words.Count(len(c.h.Entries(op)), "key") + ", " + w.Result
		}
		if w.ID == f.Op {
			w.Note = fmt.Sprintf("expected at least %d keys", f.OfKeys)
		}
	}
}
