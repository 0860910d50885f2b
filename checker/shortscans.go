package checker

import (
	"fmt"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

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
			w.Result = counted(len(c.h.Entries(op)), "key") + ", " + w.Result
		}
		if w.ID == f.Op {
			w.Note = fmt.Sprintf("expected at least %d keys", f.OfKeys)
		}
	}
}
