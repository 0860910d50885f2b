// Package diagram has porcupine draw a finding's witness.
package diagram

import (
	"cmp"
	"fmt"
	"html"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
)

const (
	maxOperations = 40
	maxKeys       = 16
	searchTime    = time.Second
)

// Porcupine's page measures its text as it loads, when a sandboxed frame may
// have no size yet, and would then draw every box with no width.
const (
	drawNow       = "render(data)"
	drawWhenSized = "const draw = () => document.querySelector('#legend text').getBBox().width ? render(data) : setTimeout(draw, 20); draw()"
)

// Porcupine's legend has a fixed width, which cuts off its last words in a wide
// font and in a narrow frame. This style gives it room, and lets it shrink.
const (
	legendSize = `width="660" height="20" viewBox="0 0 660 20"`
	legendFits = `viewBox="0 -2 720 24" style="width: min(720px, 100vw - 24px); font-size: 14px"`
)

// Diagram is a page of porcupine's.
type Diagram struct {
	HTML string
	// Height is in pixels, and Widened says that reads start early in it.
	Height  int
	Widened bool
}

// Rules say how the history was judged. With none, keys start absent, and reads at their calls.
type Rules struct {
	// Initial is what every key holds at the start.
	Initial *string
	// Start, if not nil, says how early a read may begin.
	Start func(read history.Op) int64
}

// Draw gives porcupine the witness's reads and writes. There is no diagram unless
// porcupine rejects them, which it does not for a finding that is not about order.
func Draw(h *history.History, f checker.Finding, rules *Rules) (d Diagram, ok bool) {
	rules = cmp.Or(rules, &Rules{})
	isTxn := func(id int64) bool {
		i, found := h.Index(id)
		return found && h.Steps(i) != nil
	}
	if len(f.Witness) > maxOperations || slices.ContainsFunc(f.Ops, isTxn) { // the model knows no transactions
		return d, false
	}
	m := newModel(h, f)
	var operations []porcupine.Operation
	for _, s := range m.steps {
		call, ret := s.Call, int64(math.MaxInt64)
		if s.Outcome == history.OK && s.Return != nil {
			ret = *s.Return
		}
		if rules.Start != nil && (s.Kind == history.Get || s.Kind == history.Scan) && !s.Fresh {
			call = min(call, rules.Start(s.Op))
			d.Widened = d.Widened || call < s.Call
		}
		operations = append(operations, porcupine.Operation{Input: s, Call: call, Return: ret})
	}
	slices.SortStableFunc(operations, func(a, b porcupine.Operation) int { return cmp.Compare(a.Call, b.Call) })
	d.Height = 115 + 45*assignRows(operations)
	model := porcupine.Model{
		Init:  func() any { return m.start(rules.Initial) },
		Step:  func(now, input, _ any) (bool, any) { return m.apply(now.(state), input.(step)) },
		Equal: func(a, b any) bool { return maps.Equal(a.(state), b.(state)) },
		// Porcupine puts this on the page as text, but a state as HTML.
		DescribeOperation: func(input, _ any) string { return input.(step).text },
		DescribeState:     func(now any) string { return html.EscapeString(now.(state).String()) },
	}
	verdict, info := porcupine.CheckOperationsVerbose(model, operations, searchTime)
	var page strings.Builder
	if verdict != porcupine.Illegal || porcupine.Visualize(model, info, &page) != nil {
		return d, false
	}
	if at := strings.LastIndex(page.String(), drawNow); at >= 0 {
		d.HTML = page.String()[:at] + drawWhenSized + page.String()[at+len(drawNow):]
	}
	d.HTML = strings.Replace(d.HTML, legendSize, legendFits, 1)
	return d, d.HTML != ""
}

// assignRows gives each node a row, and more where its operations overlap.
func assignRows(operations []porcupine.Operation) (rows int) {
	var last []porcupine.Operation
	for i := range operations {
		op := &operations[i]
		op.ClientId = slices.IndexFunc(last, func(l porcupine.Operation) bool {
			return l.Input.(step).Node == op.Input.(step).Node && l.Return < op.Call
		})
		if op.ClientId < 0 {
			op.ClientId, last = len(last), append(last, *op)
		}
		last[op.ClientId] = *op
	}
	return len(last)
}

type step struct {
	history.Op
	text string
}

// cell is a key, or one member of a key that is appended to.
type cell struct{ key, member string }

// state has the value of each cell that is present.
type state map[cell]string

func (s state) String() string {
	var parts []string
	for c, value := range s {
		if c.member != "" {
			parts = append(parts, fmt.Sprintf("%.60s has %.60s", c.key, c.member))
		} else {
			parts = append(parts, fmt.Sprintf("%.60s = %.60s", c.key, value))
		}
	}
	slices.Sort(parts)
	return cmp.Or(strings.Join(parts, ", "), "absent")
}

// model is a store that has only the keys and members that the witness is about.
type model struct {
	steps   []step
	keys    []string
	members []cell
}

func newModel(h *history.History, f checker.Finding) *model {
	m := &model{keys: []string{f.Key}}
	for _, line := range f.Witness {
		i, found := h.Index(line.ID)
		if !found {
			continue
		}
		op, text := h.Op(i), line.Node+": "+line.Action
		read := op.Kind == history.Get || op.Kind == history.Scan
		if read {
			text += " → " + line.Result
		}
		if op.Fault || op.Outcome != history.OK && (read || op.Outcome != history.Unknown) || !read && !slices.Contains(writes, op.Kind) {
			continue
		}
		m.steps = append(m.steps, step{op, text})
		if op.Kind == history.Append && op.Value != nil {
			m.members = append(m.members, cell{op.Key, *op.Value})
		}
		for _, item := range op.Items {
			if f.Kind == "torn-batch" && !read && len(m.keys) < maxKeys && !slices.Contains(m.keys, item.Key) {
				m.keys = append(m.keys, item.Key)
			}
		}
	}
	m.addSources(h)
	return m
}

// addSources brings in the writes of values that the witness only reads.
func (m *model) addSources(h *history.History) {
	wanted := map[[2]string]bool{}
	for _, s := range m.steps {
		for _, item := range append(s.Items, history.Item{Key: s.Key, Value: s.Value}) {
			if item.Value != nil && slices.Contains(m.keys, item.Key) {
				pair := [2]string{item.Key, *item.Value}
				stillWanted, seen := wanted[pair]
				wanted[pair] = !slices.Contains(writes, s.Kind) && (stillWanted || !seen)
			}
		}
	}
	maps.DeleteFunc(wanted, func(_ [2]string, is bool) bool { return !is })
	for i := 0; i < h.Len() && len(wanted) > 0; i++ {
		r := h.Row(i)
		if !slices.Contains(writes, h.Kind(i)) || r.Outcome() != history.OK && r.Outcome() != history.Unknown {
			continue
		}
		for _, e := range append(slices.Clip(h.Entries(i)), history.Entry{Key: r.Key, Value: r.Value}) {
			if pair := [2]string{h.Text(e.Key), h.Text(e.Value)}; wanted[pair] {
				delete(wanted, pair)
				if op := h.Op(i); !slices.ContainsFunc(m.steps, func(s step) bool { return s.ID == op.ID }) {
					m.steps = append(m.steps, step{op, fmt.Sprintf("%.40s: %s %.40s = %.40s", op.Node, op.Kind, pair[0], pair[1])})
				}
			}
		}
	}
}

var writes = []history.Kind{history.Put, history.Create, history.Append, history.Delete, history.CAS, history.Batch}
