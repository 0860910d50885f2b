package cpp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/history"
)

// absent is what the helper Found returns for a key that is not there.
const absent = "absent"

// longestScan is the most entries that a program compares. Of a longer scan it compares one key.
const longestScan = 12

func (w *writer) read() {
	o, d := w.step.Order, w.db
	isOpen := func(familyName string) bool { return slices.Contains(d.families, familyName) }
	entries := slices.DeleteFunc(slices.Clone(o.Entries), func(e capi.Entry) bool { return !isOpen(e.Family) })
	families := slices.DeleteFunc(slices.Clone(d.families), func(familyName string) bool {
		unseen := slices.Contains(w.step.Line.Except, familyName+":")
		return unseen || !slices.Contains(o.Families, familyName) && (o.Families != nil || !family.CanHold(familyName, o.Range.Prefix))
	})
	switch {
	case o.Action == node.Scan && len(families) > 0:
		w.scan(o.Range, families)
	case o.Action == node.Walk && len(families) > 0:
		w.block(func() { w.walk(families[0]) })
	case o.Action == node.MultiGet && len(entries) > 0:
		w.block(func() { w.multiGet(entries) })
	case o.Action == node.Get && len(entries) > 0 && w.readSettings() == nil:
		w.get(entries[0], "ReadOptions()")
	case o.Action == node.Get && len(entries) > 0:
		w.block(func() { w.get(entries[0], w.readOptions()) })
	case o.Action == node.Get:
		w.answer(quote(absent)+" /* its family is not open */", w.step.Line.ID)
	default:
		w.answer(`"" /* its families are not open */`, w.step.Line.ID)
	}
}

// reader is the transaction or database that a read goes through.
func (w *writer) reader() string {
	if w.step.Params.Has("txn") {
		return w.transaction()
	}
	return w.db.name
}

func (w *writer) readSettings() (settings []string) {
	how, params := w.step.Order.Reading, w.step.Params
	for _, s := range []struct {
		applies bool
		text    string
	}{
		{params.Has("at"), "snapshot = snapshots[" + quote(params.Text("at", "")) + "]"},
		{params.Has("txn"), "snapshot = " + w.transaction() + "->GetSnapshot()"},
		{how.CacheOnly, "read_tier = kBlockCacheTier"},
		{how.AsyncIO, "async_io = true"},
		{how.ReadAhead > 0, fmt.Sprint("readahead_size = ", how.ReadAhead)},
	} {
		if s.applies {
			settings = append(settings, s.text)
		}
	}
	return settings
}

// readOptions declares the step's ReadOptions, and returns their name.
func (w *writer) readOptions(more ...string) string {
	w.add("ReadOptions read;")
	for _, setting := range append(w.readSettings(), more...) {
		w.add("read.%s;", setting)
	}
	return "read"
}

func (w *writer) get(e capi.Entry, options string) {
	call := "Get"
	if w.step.Order.Reading.ForUpdate {
		call = "GetForUpdate"
	}
	w.answer(fmt.Sprintf("Found(%s->%s(%s, %s%s, &value))", w.reader(), call, options, w.db.in(e.Family), quote(e.Key)), w.step.Line.ID)
}

func (w *writer) multiGet(entries []capi.Entry) {
	options, d, value := w.readOptions(), w.db, "values[%d]"
	w.add("Strings keys;")
	for _, e := range entries {
		w.add("keys.push_back(%s);", quote(e.Key))
	}
	w.add("std::vector<Slice> slices(keys.begin(), keys.end());")
	if w.step.Order.Reading.Batched {
		value += ".ToString()"
		w.add("std::vector<PinnableSlice> values(keys.size());")
		w.add("std::vector<Status> statuses(keys.size());")
		w.add("%s->MultiGet(%s, %s, keys.size(), slices.data(), values.data(), statuses.data());", d.name, options, d.handle(entries[0].Family))
	} else {
		w.add("Strings values;")
		w.add("std::vector<ColumnFamilyHandle*> families;")
		for _, e := range entries {
			w.add("families.push_back(%s);", d.handle(e.Family))
		}
		w.add("auto statuses = %s->MultiGet(%s, families, slices, &values);", w.reader(), options)
	}
	for i, e := range entries {
		part := w.step.Line
		if at := slices.IndexFunc(w.step.Parts, func(part history.Op) bool { return part.Key == e.Key }); at >= 0 {
			part = w.step.Parts[at]
		}
		if w.tests(part.ID) || w.step.Must != "" && part.Outcome != w.step.Must {
			w.answer(fmt.Sprintf("Found(statuses[%d], "+value+")", i, i), part.ID)
		}
	}
}

// iterator declares "it", once iteratorOptions has declared its options.
func (w *writer) iterator(familyName string) {
	call := "NewIterator"
	if w.step.Params.Has("txn") {
		call = "GetIterator"
	}
	w.add("std::unique_ptr<Iterator> it(%s->%s(%s));", w.reader(), call, strings.TrimSuffix("read, "+w.db.in(familyName), ", "))
}

func (w *writer) iteratorOptions(keys capi.Range) {
	settings := []string{"total_order_seek = true"}
	if keys.SamePrefix && w.step.Line.Prefix != "" {
		settings[0] = "prefix_same_as_start = true"
	}
	if keys.Lower != "" {
		settings = append(settings, "iterate_lower_bound = Bound("+quote(keys.Lower)+")")
	}
	if keys.Upper != "" {
		settings = append(settings, "iterate_upper_bound = Bound("+quote(keys.Upper)+")")
	}
	w.readOptions(settings...)
}

func move(m capi.Move) string {
	return "it->" + map[capi.Direction]string{
		capi.First: "SeekToFirst()", capi.Last: "SeekToLast()", capi.Next: "Next()", capi.Prev: "Prev()",
		capi.Seek: "Seek(" + quote(m.Key) + ")", capi.SeekForPrev: "SeekForPrev(" + quote(m.Key) + ")",
	}[m.Direction]
}

func (w *writer) scan(keys capi.Range, families []string) {
	start, step, goesOn := keys.Start(), capi.Move{Direction: capi.Next}, "it->Valid()"
	if keys.Reverse {
		step.Direction = capi.Prev
	}
	if keys.Prefix != "" {
		goesOn += " && it->key().starts_with(" + quote(keys.Prefix) + ")"
	}
	if keys.Limit > 0 {
		goesOn += fmt.Sprint(" && n < ", keys.Limit)
	}
	one := func(familyName string) {
		w.iterator(familyName)
		if w.add("%s;", move(start)); keys.Reverse && keys.Seek == "" && start.Key != "" {
			w.add("if (it->Valid() && it->key() == %s) it->Prev();", quote(start.Key))
		}
		w.add("for (int n = 0; %s; n++, %s) seen += Entry(*it);", goesOn, move(step))
		w.add("if (!it->status().ok()) seen = Entry(*it);")
	}
	w.block(func() {
		w.iteratorOptions(keys)
		w.add("std::string seen;")
		for _, familyName := range families {
			if len(families) == 1 {
				one(familyName)
			} else {
				w.block(func() { one(familyName) })
			}
		}
		if w.step.Reads == nil {
			w.answer("seen", w.step.Line.ID)
		}
		for _, read := range w.step.Reads {
			w.compareEntries("seen", read)
		}
	})
}

// walk follows the step's parts: a scan for each move that was made, and after it any gets of the key.
func (w *writer) walk(familyName string) {
	w.iteratorOptions(w.step.Order.Range)
	w.iterator(familyName)
	parts, valid := w.step.Parts, false
	for _, m := range w.step.Order.Moves {
		if m.Relative() {
			w.add("if (it->Valid()) %s;", move(m))
		} else {
			w.add("%s;", move(m))
		}
		if len(parts) == 0 || m.Relative() && !valid {
			continue
		}
		valid = parts[0].Items != nil
		for first := true; len(parts) > 0 && (first || parts[0].Kind == history.Get); parts, first = parts[1:], false {
			for _, read := range w.step.Reads {
				if read.Seen.ID == parts[0].ID {
					w.compareEntries("Entry(*it)", read)
				}
			}
		}
	}
	if w.step.Reads == nil {
		w.answer("Entry(*it)", w.step.Line.ID)
	}
}

func (w *writer) tests(line int64) bool {
	return slices.ContainsFunc(w.step.Reads, func(r cluster.ExpectedRead) bool { return r.Seen.ID == line })
}

// answer adds what the step does with seen, which is the answer of a line of its history.
func (w *writer) answer(seen string, line int64) {
	switch s := w.step; {
	case w.tests(line):
		for _, read := range s.Reads {
			if read.Seen.ID == line {
				w.compare(seen, read, shown)
			}
		}
	case s.Must == history.OK:
		w.add("ExpectNoError(%s);  %s", seen, comment("expected no error, but got "+s.Line.Error))
	case s.Must != "":
		w.add(`Expect(%s, {"error"});  // expected an error`, seen)
	default:
		w.add("Print(%s);", seen)
	}
}

// compareEntries compares what an iterator saw with a scan, or with a get of one of its keys.
func (w *writer) compareEntries(seen string, read cluster.ExpectedRead) {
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
	w.compare(fmt.Sprintf("Only(%s, %s)", quote(key), seen), read, func(op history.Op) string {
		if value := shown(op); op.Kind == history.Get && op.Outcome == history.OK && value != absent {
			op.Items = []history.Item{{Key: key, Value: &value}}
		}
		op.Kind, op.Items = history.Scan, slices.DeleteFunc(slices.Clone(op.Items), func(item history.Item) bool { return item.Key != key })
		return shown(op)
	})
}

func (w *writer) compare(seen string, read cluster.ExpectedRead, show func(history.Op) string) {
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
	if w.fails {
		note += ", but got " + inWords(read.Seen)
	}
	w.add("Expect(%s, %s);  %s", seen, list(allowed, quote), comment(note))
}

// shown is a read's answer as the helpers Found and Entry give it.
func shown(op history.Op) string {
	switch {
	case op.Outcome != history.OK:
		return "error"
	case op.Kind == history.Get && op.Value != nil:
		return *op.Value
	case op.Kind == history.Get:
		return cmp.Or(strings.Join(op.Members, ","), absent)
	}
	var text strings.Builder
	byFamily := func(a, b history.Item) int { return cmp.Compare(family.Of(a.Key), family.Of(b.Key)) }
	for _, item := range slices.SortedStableFunc(slices.Values(op.Items), byFamily) {
		text.WriteString(entry(item))
	}
	return text.String()
}

func entry(item history.Item) string { return item.Key + "=" + *cmp.Or(item.Value, new("")) + " " }
