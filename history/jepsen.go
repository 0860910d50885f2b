package history

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/stalemate-dev/stalemate/history/internal/jepsen"
)

// soleKey names the register of a Jepsen test that has only one.
const soleKey = "register"

var (
	jepsenKinds    = map[string]Kind{"read": Get, "write": Put, "cas": CAS}
	jepsenOutcomes = map[string]Outcome{"ok": OK, "fail": Fail, "info": Unknown}
)

// pairer joins each invocation of a Jepsen history to its completion.
type pairer struct {
	h     *History
	open  map[int32]int // by process, the row that awaits its completion
	clock int64
}

// newPairer also gives the history the check that Jepsen applies to registers.
func newPairer(h *History) *pairer {
	h.Header.Checks = []string{"linearizable=true"}
	return &pairer{h: h, open: map[int32]int{}}
}

func (h *History) readMaps(src *source, format jepsen.Format) error {
	p := newPairer(h)
	events := jepsen.NewDecoder(src.in, format)
	for {
		e, err := events.Next()
		src.line = events.Line()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, jepsen.ErrCutShort):
			src.cut = true
			return nil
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
	return err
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
	kind, known := jepsenKinds[e.F]
	if !known {
		return fmt.Errorf("cannot judge %.40q; a register history has :read, :write and :cas", ":"+e.F)
	}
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
	if kind != Get || e.Type != "ok" {
		return nil
	}
	operands, err := e.Operands()
	r.Key, r.Value = p.key(operands), p.symbol(operands.Value)
	return err
}

func (p *pairer) invoke(e jepsen.Event, kind Kind) error {
	operands, err := e.Operands()
	if err != nil {
		return err
	}
	r := Row{
		ID: int64(p.h.Len() + 1), Call: p.clock, Return: NoTime, Since: NoTime, Due: NoTime,
		Key: p.key(operands), client: e.Process, outcome: outcomeCode(Unknown), flags: hasID,
	}
	if kind != Get {
		r.Value = p.symbol(operands.Value)
	}
	if kind == Put && r.Value == Null {
		kind = Delete
	}
	r.kind = p.h.kindSymbol([]byte(kind))
	p.open[e.Process] = p.h.Len()
	return p.h.add(&r, &detail{from: p.symbol(operands.From)})
}

func (p *pairer) key(o jepsen.Operands) Symbol {
	if o.Key == nil {
		return p.h.symbol([]byte(soleKey))
	}
	return p.symbol(o.Key)
}

func (p *pairer) symbol(text *string) Symbol {
	if text == nil {
		return Null
	}
	return p.h.symbol([]byte(*text))
}

func outcomeCode(o Outcome) uint8 { return uint8(slices.Index(outcomes[:], o)) }
