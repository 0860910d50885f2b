package controls

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
)

// A doctor yields wrong versions of the last of some operations.
type doctor func(ops []history.Op) iter.Seq[history.Op]

// wrongs gives, for each check, the finding that it must report and the damage that causes it.
var wrongs = map[string]struct {
	finding string
	doctor  doctor
}{
	"staleness":    {"stale-read", goBack},
	"linearizable": {"not-linearizable", goBack},
	"monotonic":    {"backward-read", goBack},
	"views-agree":  {"views-disagree", goBack},
	"atomic":       {"torn-batch", goBack},
	"lost-reads":   {"lost-read", vanish},
	"availability": {"unavailable", refuse},
	"leaderless":   {"no-leader", electLate},
	"lost-updates": {"duplicate-create", createTwice},
	"isolation":    {"isolation-anomaly", reorder},
	"counters":     {"wrong-count", miscount},
}

// maxTries bounds the doctored histories that one control judges.
const maxTries = 300

// control requires that a check holds on a history, and that it fails, and blames
// the right operation, once one operation is changed. Many changes are legal, such
// as to a read beside a write, so it tries them from the last operation backwards.
func control(t *testing.T, sound *history.History, check string, checks checker.Checks) {
	wrong, ok := wrongs[check]
	if !ok {
		t.Fatalf("add to wrongs how a history breaks %s", check)
	}
	if verdict, findings := judge(t, sound, check, checks); verdict != checker.Held {
		t.Fatalf("the sound history is %s: %+v", verdict, findings)
	}
	ops := make([]history.Op, sound.Len())
	for i := range ops {
		ops[i] = sound.Op(i)
	}
	tries := 0
	for i := len(ops) - 1; i >= 0 && tries < maxTries; i-- {
		for changed := range wrong.doctor(ops[:i+1]) {
			tries++
			verdict, findings := judge(t, assemble(t, sound.Header, slices.Concat(ops[:i], []history.Op{changed}, ops[i+1:])), check, checks)
			for _, f := range findings {
				if verdict == checker.Violated && f.Kind == wrong.finding && slices.Contains(f.Ops, changed.ID) {
					t.Logf("try %d: %s", tries, f.Message)
					return
				}
			}
		}
	}
	t.Errorf("none of %d doctored histories gave %s", tries, wrong.finding)
}

func judge(t *testing.T, h *history.History, check string, checks checker.Checks) (checker.Verdict, []checker.Finding) {
	result := checker.Check(t.Context(), h, checker.Options{Checks: checks})
	at := slices.IndexFunc(result.Checks, func(c checker.CheckResult) bool { return c.Name == check })
	if at < 0 {
		t.Fatalf("%s did not run", check)
	}
	return result.Checks[at].Verdict, result.Findings
}

func assemble(t *testing.T, header history.Header, ops []history.Op) *history.History {
	text, _ := json.Marshal(header)
	for _, op := range ops {
		line, _ := op.MarshalJSON()
		text = append(append(text, '\n'), bytes.TrimSpace(line)...)
	}
	h, err := history.Read(bytes.NewReader(append(text, '\n')), "doctored")
	if err != nil {
		t.Fatal(err)
	}
	return h
}

// goBack makes a read return the first value of a key, or else the absence before it.
func goBack(ops []history.Op) iter.Seq[history.Op] {
	return misread(ops[len(ops)-1], func(served history.Item) *string {
		for _, op := range ops {
			for _, written := range itemsOf(op) {
				if !isRead(op) && op.Outcome == history.OK && written.Key == served.Key {
					if *written.Value == *served.Value {
						return nil
					}
					return written.Value
				}
			}
		}
		return nil
	})
}

func vanish(ops []history.Op) iter.Seq[history.Op] {
	return misread(ops[len(ops)-1], func(history.Item) *string { return nil })
}

// misread yields a read once for each of a few of its keys, with that key's value replaced.
func misread(read history.Op, replace func(served history.Item) *string) iter.Seq[history.Op] {
	return func(yield func(history.Op) bool) {
		if !isRead(read) || read.Outcome != history.OK {
			return
		}
		items := itemsOf(read)
		slices.SortFunc(items, func(a, b history.Item) int { return strings.Compare(a.Key, b.Key) })
		for i, item := range items[:min(len(items), 8)] {
			changed, value := read, replace(item)
			switch {
			case read.Kind == history.Get:
				changed.Value = value
			case value == nil:
				changed.Items = slices.Delete(slices.Clone(items), i, i+1)
			default:
				changed.Items = slices.Clone(items)
				changed.Items[i].Value = value
			}
			if !yield(changed) {
				return
			}
		}
	}
}

// refuse has a read turned away at once, and then after an hour, which no bound allows.
func refuse(ops []history.Op) iter.Seq[history.Op] {
	op := ops[len(ops)-1]
	return func(yield func(history.Op) bool) {
		if isRead(op) && op.Outcome == history.OK {
			op.Outcome, op.Value, op.Items = history.Refused, nil, nil
			if yield(op) {
				op.Return = new(op.Call + int64(time.Hour))
				yield(op)
			}
		}
	}
}

// electLate has a new leader take over an hour later.
func electLate(ops []history.Op) iter.Seq[history.Op] {
	op := ops[len(ops)-1]
	return func(yield func(history.Op) bool) {
		if op.Kind == history.LeaderChange && op.Node != "" {
			op.Call += int64(time.Hour)
			op.Return = &op.Call
			yield(op)
		}
	}
}

// createTwice has a create succeed that was turned down.
func createTwice(ops []history.Op) iter.Seq[history.Op] {
	op := ops[len(ops)-1]
	return func(yield func(history.Op) bool) {
		if op.Kind == history.Create && op.Outcome == history.Fail {
			op.Outcome, op.Error = history.OK, ""
			yield(op)
		}
	}
}

// reorder has a transaction find the first two members of a list the other way round.
func reorder(ops []history.Op) iter.Seq[history.Op] {
	op := ops[len(ops)-1]
	return func(yield func(history.Op) bool) {
		if i := slices.IndexFunc(op.Steps, func(s history.Step) bool { return len(s.Members) > 1 }); i >= 0 {
			op.Steps = slices.Clone(op.Steps)
			members := op.Steps[i].Members
			op.Steps[i].Members = slices.Concat(members[1:2], members[:1], members[2:])
			yield(op)
		}
	}
}

// miscount sets a node's counters to nothing, and then to far too much.
func miscount(ops []history.Op) iter.Seq[history.Op] {
	return func(yield func(history.Op) bool) {
		for _, value := range []int64{0, 1_000_000} {
			op := ops[len(ops)-1]
			op.Counters = slices.Clone(op.Counters)
			for i := range op.Counters {
				op.Counters[i].Value = value
			}
			if len(op.Counters) == 0 || !yield(op) {
				return
			}
		}
	}
}

func isRead(op history.Op) bool { return op.Kind == history.Get || op.Kind == history.Scan }

// itemsOf returns the keys, with their values, that an operation wrote or found.
func itemsOf(op history.Op) []history.Item {
	items := append(slices.Clone(op.Items), history.Item{Key: op.Key, Value: op.Value})
	return slices.DeleteFunc(items, func(item history.Item) bool { return item.Value == nil })
}
