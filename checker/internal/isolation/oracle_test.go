package isolation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// Keys are the symbols from 1 to keys, and members those above.
const (
	keys    = 3
	symbols = 64
)

type state [keys + 1][]history.Symbol

func (s state) after(steps []history.Access) state {
	for _, step := range steps {
		if step.Value != history.Null {
			s[step.Key] = append(slices.Clip(s[step.Key]), step.Value)
		}
	}
	return s
}

// fits reports whether a transaction can commit next, after the states so far. It says what each
// level means by running the transaction, and knows nothing of graphs.
func fits(txn Txn, states []state, level Level) bool {
	shows := func(from state, i int) bool {
		step := txn.Steps[i]
		return step.Value != history.Null || txn.Outcome != Committed || slices.Equal(from.after(txn.Steps[:i])[step.Key], step.Members)
	}
	latest := states[len(states)-1]
	if level == ReadCommitted {
		for i := range txn.Steps {
			if !slices.ContainsFunc(states, func(s state) bool { return shows(s, i) }) {
				return false
			}
		}
		return true
	}
	if level > Snapshot {
		states = []state{latest}
	}
	return slices.ContainsFunc(states, func(snapshot state) bool {
		for i, step := range txn.Steps {
			if !shows(snapshot, i) || step.Value != history.Null && len(snapshot[step.Key]) != len(latest[step.Key]) {
				return false
			}
		}
		return true
	})
}

// explains tries every order of commits, with and without each transaction of unknown outcome.
func explains(left []Txn, states []state, level Level) bool {
	if !slices.ContainsFunc(left, func(txn Txn) bool { return txn.Outcome == Committed }) {
		return true
	}
	for i, txn := range left {
		overtakes := slices.ContainsFunc(left, func(other Txn) bool { return other.Outcome == Committed && other.End < txn.Begin })
		if txn.Outcome == Aborted || level == StrictSerializable && overtakes || !fits(txn, states, level) {
			continue
		}
		next := append(slices.Clip(states), states[len(states)-1].after(txn.Steps))
		if explains(slices.Delete(slices.Clone(left), i, i+1), next, level) {
			return true
		}
	}
	return false
}

// appender returns the transaction that appended a member to a key, or nil.
func appender(txns []Txn, key, member history.Symbol) *Txn {
	for i, txn := range txns {
		if slices.ContainsFunc(txn.Steps, func(s history.Access) bool { return s.Key == key && s.Value == member }) {
			return &txns[i]
		}
	}
	return nil
}

// survey says whether a get shows a member before it was sent, and whether each append that took effect is shown to another transaction.
func survey(txns []Txn) (prophetic, allRead bool) {
	shown := map[*Txn]map[history.Symbol]bool{}
	for i, txn := range txns {
		for _, step := range txn.Steps {
			for _, member := range step.Members {
				if by := appender(txns, step.Key, member); by != nil && by != &txns[i] && txn.Outcome == Committed {
					if shown[by] == nil {
						shown[by] = map[history.Symbol]bool{}
					}
					shown[by][member], prophetic = true, prophetic || by.Begin > txn.End
				}
			}
		}
	}
	for i, txn := range txns {
		for _, step := range txn.Steps {
			if members := shown[&txns[i]]; step.Value != history.Null && !members[step.Value] && (txn.Outcome == Committed || members != nil) {
				return prophetic, false
			}
		}
	}
	return prophetic, true
}

// drawHistory runs a few transactions on a store that is careless in some ways.
func drawHistory(random *rand.Rand) (txns []Txn) {
	chance := func(n int) bool { return random.IntN(n) == 0 }
	states, member := []state{{}}, history.Symbol(keys)
	stale, shifting, skewed := !chance(4), chance(3), chance(2)
	for i := range 2 + random.IntN(5) {
		txn := Txn{Begin: int64(10*i - random.IntN(25)), End: int64(10*i + random.IntN(25)), Outcome: Committed}
		view := states[len(states)-1]
		for j := range 1 + random.IntN(4) {
			if stale && (j == 0 || shifting) {
				view = states[max(0, len(states)-1-random.IntN(3))]
			}
			step := history.Access{Key: history.Symbol(1 + random.IntN(keys))}
			if chance(2) && (!skewed || len(view[step.Key]) == len(states[len(states)-1][step.Key])) {
				member++
				step.Value = member
			} else {
				step.Members = slices.Clone(view.after(txn.Steps)[step.Key])
			}
			txn.Steps = append(txn.Steps, step)
		}
		if chance(5) {
			txn.Outcome = []Outcome{Unknown, Unknown, Aborted}[random.IntN(3)]
		}
		if txn.Outcome == Committed || txn.Outcome == Unknown && chance(2) || chance(10) {
			states = append(states, states[len(states)-1].after(txn.Steps))
		}
		txns = append(txns, txn)
	}
	if chance(2) {
		last := Txn{Begin: 100, End: 101, Outcome: Committed}
		for key := history.Symbol(1); key <= keys; key++ {
			last.Steps = append(last.Steps, history.Access{Key: key, Members: slices.Clone(states[len(states)-1][key])})
		}
		txns = append(txns, last)
	}
	for chance(3) {
		steps := txns[random.IntN(len(txns))].Steps
		if step := &steps[random.IntN(len(steps))]; step.Value == history.Null {
			step.Members = garble(random, step.Members, states[len(states)-1][step.Key])
		}
	}
	slices.SortStableFunc(txns, func(a, b Txn) int { return int(a.Begin - b.Begin) })
	return txns
}

func garble(random *rand.Rand, members, final []history.Symbol) []history.Symbol {
	switch how, at := random.IntN(6), random.IntN(len(members)+1); {
	case how == 0:
		return slices.Insert(members, at, history.Symbol(keys+1+random.IntN(8)))
	case how == 1 && at < len(members):
		return slices.Delete(members, at, at+1)
	case how == 2 && at+1 < len(members):
		members[at], members[at+1] = members[at+1], members[at]
		return members
	}
	return slices.Clone(final[:random.IntN(len(final)+1)])
}

// checkCycle requires that a cycle is closed, passes no transaction twice, and has only edges that the history bears out.
func checkCycle(txns []Txn, cycle []Edge) error {
	passed := map[int32]bool{}
	for i, e := range cycle {
		from, to := txns[e.From.Txn].Steps[e.From.Step], txns[e.To.Txn].Steps[e.To.Step]
		holds := from.Key == to.Key
		switch e.Kind {
		case WriteWrite:
			holds = holds && from.Value != history.Null && to.Value != history.Null
		case WriteRead:
			holds = holds && slices.Contains(to.Members, from.Value)
		case ReadWrite, Update:
			holds = holds && from.Value == history.Null && to.Value != history.Null && !slices.Contains(from.Members, to.Value)
		default:
			holds = e.Kind == RealTime && txns[e.From.Txn].End < txns[e.To.Txn].Begin
		}
		if !holds || passed[e.From.Txn] || e.To.Txn != cycle[(i+1)%len(cycle)].From.Txn {
			return fmt.Errorf("edge %d of %v is wrong", i, cycle)
		}
		passed[e.From.Txn] = true
	}
	return nil
}

func TestAgainstEveryOrder(t *testing.T) {
	random, seen := testenv.Random(t), map[string]int{}
	for range testenv.ByNight(30_000, 500_000) {
		txns := drawHistory(random)
		report := Analyze(txns, symbols)
		prophetic, allRead := survey(txns)
		for level := ReadCommitted; level <= StrictSerializable; level++ {
			legal, kept := !prophetic && explains(txns, []state{{}}, level), report.Keeps >= level
			// Whether some order of the appends that nobody read would keep snapshot isolation is a search, which Analyze does not make.
			if legal && !kept || kept && !legal && (level != Snapshot || allRead) {
				t.Fatalf("%s: the search says %t, and Analyze keeps %s\n%+v", level, legal, report.Keeps, txns)
			}
		}
		seen[report.Keeps.String()]++
		for _, a := range report.Anomalies {
			seen[string(a.Name)]++
			if err := checkCycle(txns, a.Cycle); err != nil {
				t.Fatalf("%s: %v\n%+v", a.Name, err, txns)
			}
		}
	}
	t.Log(seen)
	for _, name := range []Name{
		Unwritten, Premature, Duplicate, OwnMissing, G0, G1a, G1b, G1c, IncompatibleOrder, LostUpdate, GSingle, GNonadjacent, G2Item, GSingle + RealTimeSuffix,
		"read-committed", "snapshot", "serializable", "strict-serializable",
	} {
		if seen[string(name)] == 0 {
			t.Errorf("no history gave %s", name)
		}
	}
}

// ring is n transactions, of which each misses the next one's append.
func ring(first, n int) (txns []Txn) {
	for i := range n {
		own, next := history.Symbol(2+first+i), history.Symbol(2+first+(i+1)%n)
		txns = append(txns, Txn{Outcome: Committed, Steps: []history.Access{{Key: next}, {Key: own, Value: 1}}})
	}
	return txns
}

func TestTheShortestCycleIsKept(t *testing.T) {
	txns := slices.Concat(ring(0, 50), ring(50, 3), ring(53, 7))
	if found := Analyze(txns, 100).Anomalies; len(found) != 1 || found[0].Name != G2Item || len(found[0].Cycle) != 3 {
		t.Errorf("got %+v", found[0])
	}
}

// Each of these would take hours if the work grew with the square of the history.
func TestLargeShapes(t *testing.T) {
	const n = 200_000
	if found := Analyze(ring(0, n), n+2).Anomalies; len(found) != 1 || len(found[0].Cycle) != n {
		t.Errorf("one long cycle gave %d anomalies", len(found))
	}
	var txns []Txn
	for i := range n {
		txns = append(txns, Txn{Outcome: Committed, Steps: []history.Access{{Key: 1, Value: history.Symbol(i % 2 * (i + 2))}}})
	}
	if report := Analyze(txns, n+2); report.Keeps != StrictSerializable {
		t.Errorf("empty gets beside appends that nobody read keep %s", report.Keeps)
	}
}
