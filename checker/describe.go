package checker

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize/english"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

const (
	maxWord   = 60
	maxError  = 300
	maxListed = 4
)

// clip fits a name or value from the history on one line.
func clip(text string) string {
	if text == "" {
		return `""`
	}
	return clipTo(text, maxWord)
}

func clipTo(text string, n int) string {
	if len(text) > n {
		text = strings.ToValidUTF8(text[:n], "") + "..."
	}
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

// formatDuration writes three or four digits of a time span.
func formatDuration(ns int64) string {
	unit := time.Duration(1)
	for d := ns; d >= 10_000; d /= 10 {
		unit *= 10
	}
	return time.Duration(ns).Round(unit).String()
}

func (ix *index) word(s history.Symbol) string {
	if s == history.Null {
		return "absent"
	}
	text := ix.initialText
	if s != ix.initial {
		text = ix.h.Text(s)
	}
	if text != "absent" {
		return clip(text)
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
	case v == gets && row.HasMembers():
		w.Result = "{" + listed(len(entries), func(i int) string { return ix.word(entries[i].Value) }) + "}"
	case v == gets:
		w.Result = ix.word(row.Value)
	case v == scans && len(keys) > 0:
		w.Result = listed(len(keys), func(i int) string {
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
		w.Note = clipTo(op.Error, maxError)
	}
	return w
}

func (ix *index) action(i int, op *history.Op, keys []history.Symbol) string {
	row := ix.h.Row(i)
	words := []string{clip(string(op.Kind))}
	if op.Key != "" {
		words = append(words, clip(op.Key))
	}
	switch v := verbOf(op.Kind); {
	case op.Fault:
	case v == puts:
		words = append(words, "=", ix.word(row.Value))
	case v == appends:
		words = append(words, ix.word(row.Value))
	case v == swaps:
		words = append(words, ix.word(ix.h.From(i)), "->", ix.word(row.Value))
	case v == scans, v == rangeDeletes:
		words = append(words, rangeWords(op)...)
	case v == batches:
		entries := slices.Clone(ix.h.Entries(i))
		if len(entries) > maxListed {
			slices.SortStableFunc(entries, func(a, b history.Entry) int { return slices.Index(keys, b.Key) - slices.Index(keys, a.Key) })
		}
		words = append(words, listed(len(entries), func(i int) string { return ix.item(entries[i], "deleted") }))
	}
	if op.Peer != "" {
		words = append(words, clip(op.Peer))
	}
	for _, arg := range op.Args[:min(len(op.Args), maxListed)] {
		words = append(words, clip(arg))
	}
	if op.Fresh {
		words = append(words, "(fresh)")
	}
	if op.Audit && !op.Fault {
		words = append(words, "(audit)")
	}
	if m := ix.moments[int32(i)]; m.past {
		words = append(words, "(as of the "+clip(string(ix.h.Kind(int(m.op))))+")")
	}
	return strings.Join(words, " ")
}

// rangeWords says which keys a scan or a range delete asked for.
func rangeWords(op *history.Op) (words []string) {
	// A key with a zero byte added is the next after that key.
	bound := func(key, plain, next string) {
		if before, isNext := strings.CutSuffix(key, "\x00"); isNext {
			words = append(words, next, clip(before))
		} else if key != "" {
			words = append(words, plain, clip(key))
		}
	}
	if op.Prefix != "" {
		words = append(words, clip(op.Prefix))
	}
	bound(op.Lower, ">=", ">")
	bound(op.Upper, "<", "<=")
	if op.Order == history.Descending {
		words = append(words, "reverse")
	}
	if op.Limit > 0 {
		words = append(words, "limit", strconv.Itoa(op.Limit))
	}
	return words
}

func (ix *index) item(e history.Entry, null string) string {
	if e.Value == history.Null {
		return ix.word(e.Key) + " " + null
	}
	return ix.word(e.Key) + " = " + ix.word(e.Value)
}

func listed(n int, word func(int) string) string {
	words := make([]string, min(n, maxListed))
	for i := range words {
		words[i] = word(i)
	}
	if n > maxListed {
		words = append(words, fmt.Sprintf("and %d more", n-maxListed))
	}
	return strings.Join(words, ", ")
}

func counted(n int, noun string) string {
	return fmt.Sprintf("%d %s", n, english.PluralWord(n, noun, noun+"s"))
}
