package cases

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// DifferentAnswer is the kind of finding that says that two sides both held, with different answers. No check makes it.
const DifferentAnswer = "different-answer"

// Difference returns the first side's trial of a case, with a finding only if that is a DifferentAnswer.
func (p Pair) Difference(here, there Trial) Trial {
	held := len(here.Result.Findings)+len(there.Result.Findings) == 0
	here.Result.Findings, here.Worse = nil, nil
	if !held || here.Draft.Concurrent() {
		return here
	}
	mine, theirs, differ := firstDifference(here.History, there.History)
	if !differ {
		return here
	}
	action := strings.TrimSpace(string(mine.Kind) + " " + mine.Key)
	note := fmt.Sprintf("%s on %s", describeAnswer(theirs), there.Job.Tested())
	here.Result.Findings = []checker.Finding{{
		Kind: DifferentAnswer, Node: mine.Node, Key: mine.Key, Count: 1, Op: mine.ID, Ops: []int64{mine.ID},
		Signature: fmt.Sprint(mine.Kind, " ", mine.Outcome, " ", theirs.Outcome),
		Message:   fmt.Sprintf("%s on %s gave %s, but %s", action, mine.Node, describeAnswer(mine), note),
		Witness: []checker.WitnessLine{{
			ID: mine.ID, Call: mine.Call, Return: mine.Return, Node: mine.Node, Action: action, Result: describeAnswer(mine), Note: note,
		}},
	}}
	return here
}

// TryForDifference is a Try that runs a draft on both sides, and returns their Difference.
func (p Pair) TryForDifference(ctx context.Context, d scenario.Draft, limit time.Duration) (Trial, error) {
	here, err := p.Here.Try(ctx, d, limit)
	if err != nil {
		return Trial{}, err
	}
	there, err := p.There.Try(ctx, here.Draft, limit)
	if err != nil {
		return Trial{}, err
	}
	return p.Difference(here, there), nil
}

// firstDifference returns the first operation of a script that two histories answer differently. It gives up
// where the case has left the sides free: at an operation whose outcome is unknown, or a fault that landed on only one.
func firstDifference(here, there *history.History) (mine, theirs history.Op, differ bool) {
	own, other := scriptedRows(here), scriptedRows(there)
	for i := range min(len(own), len(other)) {
		mine, theirs = here.Op(own[i]), there.Op(other[i])
		inStep := mine.Kind == theirs.Kind && mine.Node == theirs.Node && mine.Key == theirs.Key
		unknown := mine.Outcome == history.Unknown || theirs.Outcome == history.Unknown
		if !inStep || unknown || mine.Fault && mine.Outcome != theirs.Outcome {
			break
		}
		if !sameAnswer(mine, theirs) {
			return mine, theirs, true
		}
	}
	return mine, theirs, false
}

// scriptedRows leaves out the audit, and the nodes whose answers depend on a timer.
func scriptedRows(h *history.History) (rows []int) {
	for i := range h.Len() {
		row := h.Row(i)
		timed := func(n history.Node) bool { return n.SelfRefreshing && n.Name == h.Text(row.Node) }
		if !h.Kind(i).IsMark() && !row.Audit() && !slices.ContainsFunc(h.Header.Nodes, timed) {
			rows = append(rows, i)
		}
	}
	return rows
}

// sameAnswer ignores the words of an error, which any release may change.
func sameAnswer(a, b history.Op) bool {
	sameValue := func(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }
	sameItem := func(a, b history.Item) bool { return a.Key == b.Key && sameValue(a.Value, b.Value) }
	return a.Outcome == b.Outcome && sameValue(a.Value, b.Value) && slices.Equal(a.Members, b.Members) && slices.EqualFunc(a.Items, b.Items, sameItem)
}

func describeAnswer(op history.Op) string {
	switch {
	case op.Outcome != history.OK:
		return fmt.Sprintf("%s (%.200s)", op.Outcome, op.Error)
	case op.Kind == history.Get && op.Members != nil:
		return fmt.Sprintf("%.200s", strings.Join(op.Members, ","))
	case op.Kind == history.Get:
		return *cmp.Or(op.Value, new("absent"))
	case op.Kind == history.Scan:
		var items []string
		for _, item := range op.Items {
			items = append(items, item.Key+"="+*cmp.Or(item.Value, new("")))
		}
		return fmt.Sprintf("{%.200s}", strings.Join(items, " "))
	}
	return string(op.Outcome)
}
