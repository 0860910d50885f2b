package checker

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/internal/words"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

func (ix *index) word(s history.Symbol) string {
	if s == history.Null {
		return "absent"
	}
	text := ix.initialText
	if s != ix.initial {
		text = ix.h.Text(s)
	}
	if text != "absent" {
		return words.Clip(text)
	}
	return `"absent"`
}

// state words what a register holds.
func (ix *index) state(k *key, v register.Value) string {
	switch {
	case k.member != history.Null && v == register.Absent:
		return "without " + ix.word(k.member)
	case k.member != history.Null:
		return "with " + ix.word(k.member)
	case k.appended && v != register.Absent:
		return "present"
	}
	return ix.word(history.Symbol(v))
}

// reading words a read's result for the middle of a sentence.
func (ix *index) reading(k *key, v register.Value) string {
	if k.member != history.Null {
		return ix.word(k.name) + " " + ix.state(k, v)
	}
	return ix.word(k.name) + " as " + ix.state(k, v)
}

func (ix *index) expected(k *key, v register.Value) string {
	if k.member != history.Null && v != register.Absent {
		return "expected to hold " + ix.word(k.member)
	}
	return "expected " + ix.state(k, v)
}

// describe words one operation. Of a scan or batch it shows the given keys.
func (ix *index) describe(l line, keys []history.Symbol) WitnessLine {
	op := ix.h.Op(int(l.op))
	w := WitnessLine{ID: op.ID, Call: op.Call, Node: op.Node, Action: ix.action(int(l.op), &op, keys), Result: string(op.Outcome), Note: l.note}
	if started := ix.h.Header.Started; !started.IsZero() {
		w.At = started.Add(time.Duration(op.Call))
	}
	if op.Return != nil {
		w.Return = new(*op.Return)
	}
	row, entries := ix.h.Row(int(l.op)), ix.h.Entries(int(l.op))
	v := ix.verbs[l.op]
	if op.Kind == history.Get && op.Outcome == history.OK && op.Own != nil {
		v = gets
	}
	switch {
	case (v == listReads || v == listWrites) && op.Outcome == history.OK && !ix.revoked(l.op):
		_, found := ix.describeSteps(l.op, keys)
		w.Result = cmp.Or(found, w.Result)
	case v == gets && row.HasMembers():
		w.Result = "{" + words.List(len(entries), func(i int) string { return ix.word(entries[i].Value) }) + "}"
	case v == gets:
		w.Result = ix.word(row.Value)
	case v == scans && len(keys) > 0:
		w.Result = words.List(len(keys), func(i int) string {
			if at := slices.IndexFunc(entries, func(e history.Entry) bool { return e.Key == keys[i] }); at >= 0 {
				return ix.item(entries[at], "absent")
			}
			return ix.item(history.Entry{Key: keys[i]}, "absent")
		})
	case ix.revoked(l.op) && w.Note == "":
		w.Note = "a later crash may have lost it"
	case op.Kind == history.Exit:
		w.Result = "died"
	}
	if w.Note == "" && op.Error != "" {
		w.Note = words.Error(op.Error)
	}
	return w
}

func (ix *index) action(i int, op *history.Op, keys []history.Symbol) string {
	row := ix.h.Row(i)
	parts := []string{words.Clip(string(op.Kind))}
	if op.Key != "" {
		parts = append(parts, words.Clip(op.Key))
	}
	switch v := verbOf(op.Kind); {
	case op.Fault:
	case op.Steps != nil:
		did, _ := ix.describeSteps(int32(i), keys)
		parts = append(parts, did)
	case v == puts:
		parts = append(parts, "=", ix.word(row.Value))
	case v == appends:
		parts = append(parts, ix.word(row.Value))
	case v == swaps:
		parts = append(parts, ix.word(ix.h.From(i)), "->", ix.word(row.Value))
	case v == scans, v == rangeDeletes:
		parts = append(parts, rangeWords(op)...)
	case v == batches:
		entries := slices.Clone(ix.h.Entries(i))
		if len(entries) > words.MaxListed {
			slices.SortStableFunc(entries, func(a, b history.Entry) int { return slices.Index(keys, b.Key) - slices.Index(keys, a.Key) })
		}
		parts = append(parts, words.List(len(entries), func(i int) string { return ix.item(entries[i], "deleted") }))
	}
	if op.Peer != "" {
		parts = append(parts, words.Clip(op.Peer))
	}
	for _, arg := range op.Args[:min(len(op.Args), words.MaxListed)] {
		parts = append(parts, words.Clip(arg))
	}
	if op.Fresh {
		parts = append(parts, "(fresh)")
	}
	if op.Audit && !op.Fault {
		parts = append(parts, "(audit)")
	}
	if m := ix.moments[int32(i)]; m.past {
		parts = append(parts, "(as of the "+words.Clip(string(ix.h.Kind(int(m.op))))+")")
	}
	return strings.Join(parts, " ")
}

// rangeWords says which keys a scan or a range delete asked for.
func rangeWords(op *history.Op) (parts []string) {
	// A key with a zero byte added is the next after that key.
	bound := func(key, plain, next string) {
		if before, isNext := strings.CutSuffix(key, "\x00"); isNext {
			parts = append(parts, next, words.Clip(before))
		} else if key != "" {
			parts = append(parts, plain, words.Clip(key))
		}
	}
	if op.Prefix != "" {
		parts = append(parts, words.Clip(op.Prefix))
	}
	bound(op.Lower, ">=", ">")
	bound(op.Upper, "<", "<=")
	if op.Order == history.Descending {
		parts = append(parts, "reverse")
	}
	if op.Limit > 0 {
		parts = append(parts, "limit", strconv.Itoa(op.Limit))
	}
	return parts
}

func (ix *index) item(e history.Entry, null string) string {
	if e.Value == history.Null {
		return ix.word(e.Key) + " " + null
	}
	return ix.word(e.Key) + " = " + ix.word(e.Value)
}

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
