package latency

import (
	"time"

	"github.com/stalemate-dev/stalemate/history"
)

// Window is the time in which a fault was in force: from its call until its
// undoing returned or, after a restart, until the node had opened again.
type Window struct {
	// Index is the fault's position in the history.
	Index int
	// To is history.NoTime if the fault was never undone.
	From, To int64
}

// Windows returns those of the faults that landed, in order.
func Windows(h *history.History) (windows []Window) {
	byID, opening := map[int64]int{}, map[history.Symbol]int{}
	for i := range h.Len() {
		r := h.Row(i)
		if !r.Fault() {
			if r.Opens() {
				if w, ok := opening[r.Node]; ok {
					windows[w].To = r.Return
					delete(opening, r.Node)
				}
			}
			continue
		}
		if r.Outcome() != history.OK {
			continue
		}
		op := h.Op(i)
		if w, ok := byID[op.Undoes]; ok && op.Undoes != 0 {
			windows[w].To = r.Return
			if r.Opens() {
				opening[r.Node] = w
			}
		}
		// A kill or a shutdown ends a pause, and is a fault itself.
		if op.Undoes == 0 && !r.Opens() || op.Kind == "kill" || op.Kind == "shutdown" {
			byID[op.ID], windows = len(windows), append(windows, Window{Index: i, From: r.Call, To: history.NoTime})
		}
	}
	return windows
}

// atOnce is the longest pause between the parts of one fault.
const atOnce = int64(100 * time.Millisecond)

// Incident is a fault that may have struck several nodes, each with a line of its own.
type Incident struct {
	// Window is that of the first line, and lasts until the last node's is over.
	Window
	// Others are the positions of the further lines.
	Others []int
}

// Incidents joins the windows of one kind that began together. A cut of three nodes then has one
// time before it and one after, and not three of which two are empty.
func Incidents(h *history.History, windows []Window) (all []Incident) {
	for i, w := range windows {
		if i > 0 {
			last, joined := windows[i-1], &all[len(all)-1]
			stillOpen := last.To == history.NoTime || last.To > w.From
			before := h.Row(last.Index)
			if stillOpen && h.Kind(last.Index) == h.Kind(w.Index) && before.Node != h.Row(w.Index).Node && w.From-before.Return < atOnce {
				joined.Others = append(joined.Others, w.Index)
				if joined.To != history.NoTime && (w.To == history.NoTime || w.To > joined.To) {
					joined.To = w.To
				}
				continue
			}
		}
		all = append(all, Incident{Window: w})
	}
	return all
}
