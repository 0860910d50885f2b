package cpp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/history"
)

// Absent is what the helper Found returns for a key that is not there.
const Absent = "absent"

// longestScan is the most entries that a program compares. Of a longer scan it compares one key.
const longestScan = 12

// Tests reports whether the program must compare the answer in a line of the history.
func (w *Writer) Tests(line int64) bool {
	return slices.ContainsFunc(w.Step.Reads, func(r cluster.ExpectedRead) bool { return r.Seen.ID == line })
}

// Answer adds what the step does with seen, which is the answer of a line of its history.
func (w *Writer) Answer(seen string, line int64) {
	switch s := w.Step; {
	case w.Tests(line):
		for _, read := range s.Reads {
			if read.Seen.ID == line {
				w.compare(seen, read, shown)
			}
		}
	case s.Must == history.OK:
		w.Add("ExpectNoError(%s);  %s", seen, comment("expected no error, but got "+s.Line.Error))
	case s.Must != "":
		w.Add(`Expect(%s, {"error"});  // expected an error`, seen)
	default:
		w.Add("Print(%s);", seen)
	}
}

// CompareEntries compares what an iterator saw with a scan, or with a get of one of its keys.
func (w *Writer) CompareEntries(seen string, read cluster.ExpectedRead) {
	key, got, want := read.Seen.Key, read.Seen.Items, read.Allowed[0].Items
	if max(len(got), len(want)) > longestScan {
		// The first key that one lacks, or has with another value. If only the order is wrong there is none.
		entries := map[string]int{}
		for _, item := range slices.Concat(got, want) {
			entries[entry(item)]++
		}
		if all := slices.Concat(got, want); slices.ContainsFunc(all, func(item history.Item) bool { return entries[entry(item)] == 1 }) {
			key = all[slices.IndexFunc(all, func(item history.Item) bool { return entries[entry(item)] == 1 })].Key
		}
	}
	if key == "" {
		w.compare(seen, read, shown)
		return
	}
	w.compare(fmt.Sprintf("Only(%s, %s)", Quote(key), seen), read, func(op history.Op) string {
		if value := shown(op); op.Kind == history.Get && op.Outcome == history.OK && value != Absent {
			op.Items = []history.Item{{Key: key, Value: &value}}
		}
		op.Kind, op.Items = history.Scan, slices.DeleteFunc(slices.Clone(op.Items), func(item history.Item) bool { return item.Key != key })
		return shown(op)
	})
}

func (w *Writer) compare(seen string, read cluster.ExpectedRead, show func(history.Op) string) {
	var allowed []string
	for _, op := range read.Allowed {
		if !slices.Contains(allowed, show(op)) {
			allowed = append(allowed, show(op))
		}
	}
	inWords := func(op history.Op) string {
		return fmt.Sprintf("%.200s", cmp.Or(strings.TrimSpace(show(op)), "no key"))
	}
	note := "expected " + inWords(read.Allowed[0])
	if w.ShowsBug {
		note += ", but got " + inWords(read.Seen)
	}
	w.Add("Expect(%s, %s);  %s", seen, List(allowed, Quote), comment(note))
}

// shown is a read's answer as the helpers Found and Entry give it.
func shown(op history.Op) string {
	switch {
	case op.Outcome != history.OK:
		return "error"
	case op.Kind == history.Get && op.Value != nil:
		return *op.Value
	case op.Kind == history.Get:
		return cmp.Or(strings.Join(op.Members, ","), Absent)
	}
	var text strings.Builder
	byFamily := func(a, b history.Item) int { return cmp.Compare(family.Of(a.Key), family.Of(b.Key)) }
	for _, item := range slices.SortedStableFunc(slices.Values(op.Items), byFamily) {
		text.WriteString(entry(item))
	}
	return text.String()
}

func entry(item history.Item) string { return item.Key + "=" + *cmp.Or(item.Value, new("")) + " " }
