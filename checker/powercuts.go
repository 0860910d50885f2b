package checker

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stalemate-dev/stalemate/internal/words"

	"github.com/stalemate-dev/stalemate/history"
)

// detail returns the value of a NAME=VALUE argument, or "".
func detail(op history.Op, name string) string {
	for _, arg := range op.Args {
		if value, found := strings.CutPrefix(arg, name+"="); found {
			return value
		}
	}
	return ""
}

// promisedWrites has the first writes that a node acknowledged, and that its system may not lose.
type promisedWrites struct {
	// first is the earliest, and sinceOpen the earliest since the node last opened. Either may be nil.
	first, sinceOpen *history.Row
}

// claimSeenWrites requires that each power cut saw the writes that it judged. A cut that was blind to
// them left them all in place, and so showed nothing. Writes that the system may lose need no proof.
func (c *run) claimSeenWrites() {
	onNode, anyPromised := map[history.Symbol]promisedWrites{}, false
	for i, v := range c.verbs {
		r := c.h.Row(i)
		switch {
		// A delete may find nothing to do, so only a write of a value must reach the disk.
		case v.writes() && v != deletes && v != rangeDeletes && r.Outcome() == history.OK && !c.revoked(int32(i)):
			w := onNode[r.Node]
			onNode[r.Node], anyPromised = promisedWrites{cmp.Or(w.first, r), cmp.Or(w.sinceOpen, r)}, true
		case r.Opens():
			onNode[r.Node] = promisedWrites{first: onNode[r.Node].first}
		case c.h.Kind(i) == history.PowerLoss && anyPromised:
			w := onNode[r.Node]
			if why := whyUnseen(c.h.Op(i), cmp.Or(w.sinceOpen, w.first)); why != "" {
				c.result.addReason(fmt.Sprintf("The power cut of %s shows nothing", words.Clip(c.h.Text(r.Node))), why)
				return
			}
		}
	}
}

// whyUnseen says why a cut did not see the writes, or returns "". own is the first write that must have reached
// the node's own disk, or nil. Of a write to another node, nothing says when it should have got here.
func whyUnseen(loss history.Op, own *history.Row) string {
	lastWrite, err := strconv.ParseInt(detail(loss, history.LastWrite), 10, 64)
	if loss.Error == "" && (err != nil || own != nil && lastWrite < own.Call) {
		return "writes were acknowledged, and none reached its data folder; a cut touches no file outside that"
	}
	return loss.Error
}

// noteFolderRule tells the findings that follow a power cut if that undid more names than ext4 would have.
func (c *run) noteFolderRule(findings []Finding) {
	var notes []history.Op
	for i := 0; len(findings) > 0 && i < c.h.Len(); i++ {
		if c.h.Kind(i) == history.PowerLoss && detail(c.h.Op(i), history.KeptByExt4) != "" {
			notes = append(notes, c.h.Op(i))
		}
	}
	for i := range findings {
		f := &findings[i]
		offender, _ := c.h.Index(f.Op)
		r := c.h.Row(offender)
		for _, loss := range slices.Backward(notes) {
			if loss.Call > max(r.Call, r.Return) {
				continue
			}
			needs := "needs POSIX's rule for folders: the power cut lost nothing but"
			if detail(loss, history.LostMore) == "true" {
				needs = "may need POSIX's rule for folders: the power cut also lost"
			} else if r.Outcome() == history.Unknown {
				// An operation that got no clear answer may have nothing to do with the disk.
				needs = "may need POSIX's rule for folders: the power cut lost"
			}
			f.Message += fmt.Sprintf(". This %s names whose folder was not synced (%s). ext4 would have forgiven that, as folders=ext4 does",
				needs, words.Error(detail(loss, history.KeptByExt4)))
			break
		}
	}
}
