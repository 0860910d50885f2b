package checker

import "github.com/stalemate-dev/stalemate/history"

// Transcript words every operation and fault of a history as a witness does.
func Transcript(h *history.History) (lines []WitnessLine) {
	ix := newIndex(h)
	for i := range h.Len() {
		if kind := h.Kind(i); kind == history.End || kind == history.Counters {
			continue
		}
		var keys []history.Symbol
		for _, e := range h.Entries(i) {
			keys = append(keys, e.Key)
		}
		w := ix.describe(line{op: int32(i)}, keys)
		if ix.verbs[i] == scans && keys == nil {
			w.Result = "nothing"
		}
		lines = append(lines, w)
	}
	return lines
}
