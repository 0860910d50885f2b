package latency

import "github.com/stalemate-dev/stalemate/history"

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
