package history

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/stalemate-dev/stalemate/history/internal/jepsen"
)

var (
	jepsenKinds    = map[string]Kind{"read": Get, "write": Put, "cas": CAS, "add": Append, "txn": Txn}
	jepsenOutcomes = map[string]Outcome{"ok": OK, "fail": Fail, "info": Unknown}
	// jepsenChecks has the check that Jepsen applies to each workload, unless a test says otherwise.
	jepsenChecks = map[jepsen.Workload]string{
		jepsen.Register: "linearizable=true", jepsen.Set: "lost-updates=true", jepsen.ListAppend: "isolation=strict-serializable",
	}
)

// pairer joins each invocation of a Jepsen history to its completion.
type pairer struct {
	h     *History
	open  map[int32]int // by process, the row that awaits its completion
	clock int64
	// workload is empty while there have been only reads. What those found is kept in early, by row.
	workload jepsen.Workload
	early    map[int]jepsen.Event
}

func newPairer(h *History) *pairer {
	return &pairer{h: h, open: map[int32]int{}, early: map[int]jepsen.Event{}}
}

func (h *History) readMaps(src *source, format jepsen.Format) error {
	p := newPairer(h)
	events := jepsen.NewDecoder(src.in, format)
	for {
		e, err := events.Next()
		src.line = events.Line()
		switch {
		case errors.Is(err, io.EOF):
			return p.finish()
		case errors.Is(err, jepsen.ErrCutShort):
			src.cut = true
			return p.finish()
		case err != nil:
			return err
		}
		if err := p.add(e); err != nil {
			return err
		}
	}
}

func (h *History) readLog(src *source) error {
	p := newPairer(h)
	skipped := 0
	err := src.eachLine(func(text []byte, _ int) error {
		e, err := jepsen.ParseLine(text)
		if errors.Is(err, jepsen.ErrNoEvent) {
			skipped++
			return nil
		}
		if err != nil {
			return err
		}
		return p.add(e)
	})
	if skipped > 0 {
		src.warnings = append(src.warnings, fmt.Sprintf("%s: lines that are not operations were left out: %d", src.name, skipped))
	}
	if err != nil {
		return err
	}
	return p.finish()
}

func (p *pairer) add(e jepsen.Event) error {
	if e.Nemesis {
		return nil
	}
	if e.Time >= maxTime-maxOps*2 {
		return fmt.Errorf(":time %d is out of range", e.Time)
	}
	// The order of events is what Jepsen vouches for, so no two share a time.
	p.clock = max(p.clock+1, e.Time)
	if p.workload = cmp.Or(p.workload, e.Workload); e.Workload != "" && e.Workload != p.workload {
		return fmt.Errorf("cannot judge a workload that mixes the operations of %s and %s", p.workload, e.Workload)
	}
	kind := jepsenKinds[e.F]
	i, pending := p.open[e.Process]
	if e.Type == "invoke" {
		if pending {
			return fmt.Errorf("process %d invokes an operation before its last one completed", e.Process)
		}
		return p.invoke(e, kind)
	}
	if !pending {
		return fmt.Errorf("process %d completes an operation that it did not invoke", e.Process)
	}
	r := p.h.Row(i)
	if invoked := p.h.Kind(i); invoked != kind && (invoked != Delete || kind != Put) {
		return fmt.Errorf("process %d completes a :%s, which is not what it invoked", e.Process, e.F)
	}
	delete(p.open, e.Process)
	r.Return, r.outcome = p.clock, outcomeCode(jepsenOutcomes[e.Type])
	if e.Type != "ok" || kind != Get && kind != Txn {
		return nil
	}
	return p.answer(i, e)
}

// answer stores what a read or a transaction found.
func (p *pairer) answer(i int, e jepsen.Event) (err error) {
	r := p.h.Row(i)
	switch p.workload {
	case "":
		p.early[i] = e
	case jepsen.ListAppend:
		if p.h.Kind(i) != Txn {
			return errors.New("cannot judge a workload that mixes transactions with :read")
		} else if r.detail != 0 { // an empty transaction has no detail
			p.h.detail(i).steps, err = p.steps(e)
		}
	case jepsen.Set:
		var members []string
		members, err = e.Members()
		var d detail
		for _, member := range members {
			d.entries = append(d.entries, Entry{Value: p.symbol(&member)})
		}
		p.h.details.add(&d)
		r.detail, r.flags = int32(p.h.details.len), r.flags|hasMembers
	default:
		var operands jepsen.Operands
		operands, err = e.Operands()
		r.Key, r.Value = p.symbol(operands.Key), p.symbol(operands.Value)
	}
	return err
}

func (p *pairer) steps(e jepsen.Event) (all []Access, err error) {
	steps, err := e.Steps()
	for _, s := range steps {
		a := Access{Key: p.symbol(&s.Key), Value: p.symbol(s.Value), Members: make([]Symbol, len(s.Members))}
		for i := range s.Members {
			a.Members[i] = p.symbol(&s.Members[i])
		}
		all = append(all, a)
	}
	return all, err
}

// finish does what had to wait until the workload was known.
func (p *pairer) finish() error {
	p.workload = cmp.Or(p.workload, jepsen.Register)
	p.h.Header.Checks = []string{jepsenChecks[p.workload]}
	for _, i := range slices.Sorted(maps.Keys(p.early)) {
		if err := p.answer(i, p.early[i]); err != nil {
			return err
		}
	}
	readLater, added, addedTwice := map[Symbol]bool{}, map[Entry]bool{}, false
	for i := p.h.Len() - 1; i >= 0 && p.workload != jepsen.ListAppend; i-- {
		r := p.h.Row(i)
		if r.Key == Null { // a test with only one register or set gives it no name
			r.Key = p.h.symbol([]byte(p.workload))
		}
		// Jepsen calls a member lost only if the last read lacks it. Earlier reads may be stale.
		if r.HasMembers() && !readLater[r.Key] {
			r.flags, readLater[r.Key] = r.flags|isFresh, true
		}
		if member := (Entry{r.Key, r.Value}); p.h.Kind(i) == Append {
			addedTwice, added[member] = addedTwice || added[member], true
		}
	}
	if addedTwice && len(readLater) == 0 {
		return jepsen.Counter.Refusal()
	}
	return nil
}

func (p *pairer) invoke(e jepsen.Event, kind Kind) (err error) {
	var operands jepsen.Operands
	var steps []Access
	if kind == Txn {
		steps, err = p.steps(e)
	} else {
		operands, err = e.Operands()
	}
	if err != nil {
		return err
	}
	r := Row{
		ID: int64(p.h.Len() + 1), Call: p.clock, Return: NoTime, Since: NoTime, Due: NoTime,
		Key: p.symbol(operands.Key), client: e.Process, outcome: outcomeCode(Unknown), flags: hasID,
	}
	if kind != Get {
		r.Value = p.symbol(operands.Value)
	}
	if kind == Put && r.Value == Null {
		kind = Delete
	}
	r.kind = p.h.kindSymbol([]byte(kind))
	p.open[e.Process] = p.h.Len()
	return p.h.add(&r, &detail{from: p.symbol(operands.From), steps: steps})
}

func (p *pairer) symbol(text *string) Symbol {
	if text == nil {
		return Null
	}
	return p.h.symbol([]byte(*text))
}

func outcomeCode(o Outcome) uint8 { return uint8(slices.Index(outcomes[:], o)) }
