// Package jepsen reads the events of Jepsen's histories, from EDN, JSON and log lines.
// workload.go tells which workload they are of.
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
	JSON
	Log
)

// ErrNoEvent marks a line of a log that is about something else.
var ErrNoEvent = errors.New("not an operation")

var (
	ednStart  = regexp.MustCompile(`^(;|#[a-zA-Z][\w./-]*\s*\{|\{\s*:|[\[(]\s*([\])#;]|\{\s*:))`)
	jsonStart = regexp.MustCompile(`^\[?\s*\{\s*"`)
	// A history in JSON is Jepsen's if it has an invocation and no "op".
	jsonInvoke = regexp.MustCompile(`(?i)"type"\s*:\s*":?invoke"`)
	jsonOp     = regexp.MustCompile(`(?i)"op"\s*:`)
	// An event follows the logger's name, or is a line of history.txt. The latter
	// needs more than a number, which may continue a message of several lines.
	loggedEvent = regexp.MustCompile(`jepsen\.(?:util|print)[\s:-]*?\s(\d+|:nemesis)(?:\s+:|\s*$)`)
	bareEvent   = regexp.MustCompile(`(?i)^(\d+|:nemesis)\s+:(?:(?:invoke|ok|fail|info)(?:\s|$)|\w+\s+:)`)
)

// Detect tells a history's format from its first few kilobytes.
func Detect(head []byte) Format {
	head = bytes.TrimSpace(head)
	switch {
	case jsonStart.Match(head) && !jsonOp.Match(head) && jsonInvoke.Match(head):
		return JSON
	case jsonStart.Match(head):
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
	// Workload is empty for a read, which could be of several.
	Workload Workload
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
	case e.F == "read" && v.opening == '#':
		return o, refuse("a workload that reads sets and has no :add")
	case e.F == "add":
		return o, errors.New("the value of an :add must be a member, or [key member]")
	default:
		return o, fmt.Errorf("the value of this :%s is not a register's", e.F)
	}
	return o, nil
}

func (f form) isPair() bool { return f.isList() && len(f.items) == 2 }

func (f form) scalar() *string {
	if f.text == "nil" || f.text == "" {
		return nil
	}
	return &f.text
}

func newEvent(process, kind, f, value form) (e Event, err error) {
	if strings.HasPrefix(process.text, ":") {
		return Event{Nemesis: true}, nil
	}
	if f.text == "" && value.isList() && len(value.items) > 0 && value.items[0].stepName() != "" {
		f.text = ":txn" // Elle needs no :f
	}
	if !strings.HasPrefix(f.text, ":") {
		return Event{}, errors.New(":f must be a keyword")
	}
	e = Event{F: strings.ToLower(f.text[1:]), value: value}
	if e.Workload, err = e.workload(); err != nil {
		return Event{}, err
	}
	n, err := strconv.ParseInt(process.text, 10, 32)
	if err != nil {
		return Event{}, errors.New(":process must be a number or :nemesis")
	}
	switch kind.text = strings.ToLower(kind.text); kind.text {
	case ":invoke", ":ok", ":fail", ":info":
	default:
		return Event{}, errors.New(":type must be :invoke, :ok, :fail or :info")
	}
	e.Process, e.Type = int32(n), kind.text[1:]
	return e, nil
}

// ParseLine reads a line such as "INFO  jepsen.util - 3 :ok :cas [1 2]".
func ParseLine(line []byte) (Event, error) {
	at := bareEvent.FindSubmatchIndex(line)
	if at == nil {
		at = loggedEvent.FindSubmatchIndex(line)
	}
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

// Decoder reads a series of EDN maps or JSON objects, which may be inside one vector or list.
type Decoder struct {
	p       parser
	line    int
	started bool
	closing byte
}

// NewDecoder returns a decoder that reads from in.
func NewDecoder(in io.ByteScanner, format Format) *Decoder {
	return &Decoder{p: parser{in: in, line: 1, json: format == JSON}, line: 1}
}

// Line returns the line on which the last event began.
func (d *Decoder) Line() int { return d.line }

var fieldNames = [...]string{"process", "type", "f", "value", "time"}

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
	var fields [len(fieldNames)]form
	for i, name := range fieldNames {
		var times int
		if fields[i], times = f.get(name); times > 1 {
			return Event{}, fmt.Errorf(":%s is given twice", name)
		}
	}
	process, kind, function, value, at := fields[0], fields[1], fields[2], fields[3], fields[4]
	if d.p.json {
		kind, function = kind.keyword(), function.keyword()
		if strings.EqualFold(process.keyword().text, ":nemesis") {
			process = process.keyword()
		}
	}
	e, err := newEvent(process, kind, function, value)
	if t := at.scalar(); err == nil && t != nil {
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
		if _, times := item.get("process"); item.opening == '{' && times > 0 {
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

// get returns a map's value for a name, which may be a keyword or a string in
// any letter case, and how many times the map has that name.
func (f form) get(name string) (value form, times int) {
	for i := 0; i+1 < len(f.items); i += 2 {
		if strings.EqualFold(strings.Trim(f.items[i].text, `:"`), name) {
			value, times = f.items[i+1], times+1
		}
	}
	return value, times
}

// keyword turns a string of JSON into the keyword that it stands for.
func (f form) keyword() form {
	if strings.HasPrefix(f.text, `"`) {
		f.text = ":" + strings.Trim(f.text, `:"`)
	}
	return f
}
