// Package jepsen reads the events of Jepsen's register histories, from EDN and
// from log lines.
package jepsen

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// Format is a way to write a history.
type Format int

// The formats.
const (
	Other Format = iota
	EDN
	Log
)

// ErrNoEvent marks a line of a log that is about something else.
var ErrNoEvent = errors.New("not an operation")

var (
	ednStart = regexp.MustCompile(`^(;|#[a-zA-Z][\w./-]*\s*\{|\{\s*:|[\[(]\s*([\])#;]|\{\s*:))`)
	// An event follows the logger's name, or starts a line of history.txt.
	eventStart = regexp.MustCompile(`(?m)(?:^|jepsen\.(?:util|print)[\s:-]*?\s)(\d+|:nemesis)(?:\s+:|\s*$)`)
)

// Detect tells a history's format from its first few kilobytes.
func Detect(head []byte) Format {
	head = bytes.TrimSpace(head)
	switch {
	case bytes.HasPrefix(head, []byte(`{"`)):
		return Other
	case ednStart.Match(head):
		return EDN
	case bytes.HasPrefix(head, []byte("{")), bytes.Contains(head, []byte(`"op"`)):
		return Other
	case bytes.Contains(head, []byte("jepsen.")), bytes.Contains(head, []byte(":invoke")):
		return Log
	}
	return Other
}

// Event is an invocation or a completion.
type Event struct {
	// Nemesis marks an event of no client. It has no other fields.
	Nemesis bool
	Process int32
	// Type is invoke, ok, fail or info.
	Type string
	F    string
	// Time is 0 if the history has no times.
	Time  int64
	value form
}

// Operands are an event's value, taken apart. Nil stands for nil, and for the
// key of a test that has one register.
type Operands struct{ Key, From, Value *string }

// Operands reads v, [from to], and either inside [key ...].
func (e Event) Operands() (Operands, error) {
	var o Operands
	v := e.value
	if v.isPair() && v.items[0].opening == 0 && (e.F != "cas" || v.items[1].isPair()) {
		o.Key, v = v.items[0].scalar(), v.items[1]
	}
	switch {
	case e.F != "cas" && v.opening == 0:
		o.Value = v.scalar()
	case e.F == "cas" && v.isPair() && v.items[0].opening == 0 && v.items[1].opening == 0:
		o.From, o.Value = v.items[0].scalar(), v.items[1].scalar()
	default:
		return o, fmt.Errorf("the value of this :%s is not a register's", e.F)
	}
	return o, nil
}

func (f form) isPair() bool { return (f.opening == '[' || f.opening == '(') && len(f.items) == 2 }

func (f form) scalar() *string {
	if f.text == "nil" || f.text == "" {
		return nil
	}
	return &f.text
}

func newEvent(process, kind, f, value form) (Event, error) {
	if strings.HasPrefix(process.text, ":") {
		return Event{Nemesis: true}, nil
	}
	n, err := strconv.ParseInt(process.text, 10, 32)
	if err != nil {
		return Event{}, errors.New(":process must be a number or :nemesis")
	}
	switch kind.text {
	case ":invoke", ":ok", ":fail", ":info":
	default:
		return Event{}, errors.New(":type must be :invoke, :ok, :fail or :info")
	}
	if !strings.HasPrefix(f.text, ":") {
		return Event{}, errors.New(":f must be a keyword")
	}
	return Event{Process: int32(n), Type: kind.text[1:], F: f.text[1:], value: value}, nil
}

// ParseLine reads a line such as "INFO  jepsen.util - 3 :ok :cas [1 2]".
func ParseLine(line []byte) (Event, error) {
	at := eventStart.FindSubmatchIndex(line)
	if at == nil {
		return Event{}, ErrNoEvent
	}
	if line[at[2]] == ':' {
		return Event{Nemesis: true}, nil
	}
	p := parser{in: bytes.NewReader(line[at[2]:])}
	var fields [4]form
	for i := range fields {
		var err error
		if fields[i], err = p.form(0); err != nil {
			return Event{}, err
		}
	}
	if v := fields[3].text; v == "n" || v == "ni" {
		return Event{}, ErrCutShort
	}
	return newEvent(fields[0], fields[1], fields[2], fields[3])
}

// Decoder reads a series of EDN maps, which may be inside one vector or list.
type Decoder struct {
	p       parser
	line    int
	started bool
	closing byte
}

// NewDecoder returns a decoder that reads from in.
func NewDecoder(in io.ByteScanner) *Decoder { return &Decoder{p: parser{in: in, line: 1}, line: 1} }

// Line returns the line on which the last event began.
func (d *Decoder) Line() int { return d.line }

// Next returns the next event, or io.EOF.
func (d *Decoder) Next() (Event, error) {
	if err := d.advance(); err != nil {
		return Event{}, err
	}
	f, err := d.p.form(0)
	if errors.Is(err, ErrCutShort) && holdsEvent(f) {
		err = errors.New("this operation's brace is never closed")
	}
	if err != nil {
		return Event{}, err
	}
	if f.opening != '{' || len(f.items)%2 != 0 {
		return Event{}, errors.New("expected a map such as {:process 0, :type :invoke, :f :read, :value nil}")
	}
	e, err := newEvent(f.get(":process"), f.get(":type"), f.get(":f"), f.get(":value"))
	if t := f.get(":time").scalar(); err == nil && t != nil {
		if e.Time, err = strconv.ParseInt(strings.TrimSuffix(*t, "N"), 10, 64); err != nil {
			err = errors.New(":time must be a whole number of nanoseconds")
		}
	}
	return e, err
}

// holdsEvent tells damage in the middle of a file, which swallows the events
// after it, from a file that was cut.
func holdsEvent(f form) bool {
	for _, item := range f.items {
		if item.opening == '{' && item.get(":process").text != "" {
			return true
		}
	}
	return false
}

// advance moves to the next event, past the brackets around them all.
func (d *Decoder) advance() error {
	for {
		d.p.size = 0
		c, err := d.p.peek()
		if err != nil {
			if d.closing != 0 {
				return cutAtEOF(err)
			}
			return err
		}
		d.line = d.p.line
		first := !d.started
		d.started = true
		switch {
		case first && (c == '[' || c == '('):
			d.closing = closing(c)
		case d.closing != 0 && c == d.closing:
			d.closing = 0
		default:
			return nil
		}
		_, _ = d.p.byte()
	}
}

func (f form) get(key string) form {
	for i := 0; i+1 < len(f.items); i += 2 {
		if f.items[i].text == key {
			return f.items[i+1]
		}
	}
	return form{}
}
