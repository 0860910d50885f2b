package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/stalemate-dev/stalemate/history/internal/jsonline"
)

// decoder turns lines of JSON into a history's rows.
type decoder struct {
	h *History
	jsonline.Scanner
	started bool // a line has been decoded, so no header can follow
	// recorded says that a Recorder wrote the history, so an op is the name of a
	// system's own verb and never a synonym.
	recorded bool

	row     Row
	detail  detail
	header  bool
	fields  fieldSet
	entries []Entry
	// places[key] is where that key was last put in entries, on any line.
	places []int32
}

func (d *decoder) line(text []byte, number int) error {
	if text[0] == '[' {
		return errors.New("expected a JSON object on each line, not a list; jq -c '.[]' turns a list into lines")
	}
	d.Reset(text)
	d.row = Row{ID: int64(number), Call: NoTime, Return: NoTime, Since: NoTime, Due: NoTime}
	d.detail, d.header = detail{}, false
	d.fields.reset()
	for more := d.Object(); more; more = d.More('}') {
		name := d.Name()
		if d.Err != nil {
			break
		}
		if d.namedValue(lower(name)); d.Err != nil {
			return fieldError(name, d.Err)
		}
	}
	if d.End(); d.Err != nil {
		return d.Err
	}
	first := !d.started
	d.started = true
	kind := Kind(d.h.kinds.Text(int32(d.row.kind)))
	if d.header && kind == "" {
		switch {
		case first:
			return d.headerLine(text)
		case string(text) == raisedFormatLine:
			d.h.Header.Format = formatSuspended
			return nil
		}
		return errors.New("a header, which only the first line may be")
	}
	if err := d.validate(kind); err != nil {
		return err
	}
	return d.h.add(&d.row, &d.detail)
}

func fieldError(name []byte, err error) error { return fmt.Errorf("%.40q: %w", name, err) }

// validate is Row.validate, after it has replaced a synonym with its kind.
func (d *decoder) validate(name Kind) error {
	r := &d.row
	if d.recorded || name.keyed() || r.Fault() || r.flags&(hasKey|hasValue|hasItems) == 0 {
		return r.validate(name)
	}
	kind, err := meaning(name)
	if err != nil {
		return err
	}
	r.kind = Symbol(d.h.kinds.Add([]byte(kind)))
	if err = r.validate(kind); err != nil && kind != name {
		return fmt.Errorf("%q is taken as %s: %w", name, kind, err)
	}
	return err
}

func (d *decoder) headerLine(text []byte) error {
	if err := d.h.Header.decode(text); err != nil {
		return err
	}
	d.Reset(text)
	d.recorded = headerFields(&d.Scanner, true)["seed"]
	return d.Err
}

func (h *Header) decode(text []byte) error {
	// A newer format may have changed any other field.
	var version struct{ Format int }
	if err := json.Unmarshal(text, &version); err != nil || version.Format < 1 {
		return errors.New(`"format" must be a whole number from 1`)
	}
	if version.Format > formatSuspended {
		return fmt.Errorf("format %d is newer than this stalemate, which reads up to format %d; upgrade it", version.Format, formatSuspended)
	}
	if err := json.Unmarshal(text, h); err != nil {
		return fmt.Errorf("header: %w", err)
	}
	return nil
}

// namedValue decodes or skips the value of a field.
func (d *decoder) namedValue(name []byte) {
	switch {
	case string(name) != "value" && string(name) != "from" && d.Null():
	case !d.field(name):
		d.Skip()
	case !d.fields.add(name):
		d.Fail(errGivenTwice)
	}
}

// field decodes the value of the named field, if it is one of ours.
func (d *decoder) field(name []byte) bool {
	r := &d.row
	switch string(name) {
	case "value":
		r.Value = d.value()
		r.flags |= hasValue
	case "from":
		d.detail.from = d.value()
		r.flags |= hasFrom
	case "id":
		r.ID = d.Int()
		r.flags |= hasID
	case "client":
		r.client = d.small()
	case "node":
		r.Node = d.label()
	case "op":
		r.kind = Symbol(d.h.kinds.Add(lower(d.Text())))
	case "key":
		r.Key = d.value()
		r.flags |= hasKey
	case "call":
		r.Call = d.time()
	case "return":
		r.Return = d.time()
	case "since":
		r.Since = d.time()
	case "due":
		r.Due = d.time()
	case "inside":
		r.Inside = d.time()
	case "outcome":
		r.outcome = d.outcome()
	case "expect":
		r.expect = d.outcome()
	case "size":
		r.size = d.small()
	default:
		return d.uncommonField(name)
	}
	return true
}

func (d *decoder) uncommonField(name []byte) bool {
	switch string(name) {
	case "fault":
		d.flag(isFault)
	case "fresh":
		d.flag(isFresh)
	case "excused":
		d.flag(isExcused)
	case "warmup":
		d.flag(isWarmup)
	case "opens":
		d.flag(opens)
	case "items":
		d.items()
	case "members":
		d.members()
	case "prefix":
		d.detail.prefix = d.label()
	case "error":
		d.detail.err = d.label()
	case "except":
		d.rare().except = d.texts()
	case "args":
		d.rare().args = d.texts()
	case "proof":
		d.rare().proof = string(d.Text())
	case "peer":
		d.rare().peer = string(d.Text())
	case "undoes":
		d.rare().undoes = d.Int()
	case "part_of":
		if d.rare().partOf = d.Int(); d.rare().partOf != 0 {
			d.row.flags |= isPart
		}
	case "revokes":
		for more := d.Array(); more; more = d.More(']') {
			d.rare().revokes = append(d.rare().revokes, d.Int())
		}
	case "counters":
		for more := d.Object(); more; more = d.More('}') {
			d.rare().counters = append(d.rare().counters, Counter{d.h.Text(d.h.symbol(d.Name())), d.Int()})
		}
	case "format":
		d.header = true
		d.Skip()
	default:
		return false
	}
	return true
}

func (d *decoder) rare() *rare {
	if d.detail.rare == nil {
		d.detail.rare = new(rare)
	}
	return d.detail.rare
}

func (d *decoder) value() Symbol {
	if d.Null() {
		return Null
	}
	return d.h.symbol(d.Text())
}

// label reads text that means the same empty as left out.
func (d *decoder) label() Symbol {
	if text := d.Text(); len(text) > 0 {
		return d.h.symbol(text)
	}
	return Null
}

func (d *decoder) flag(f flags) {
	if d.Bool() {
		d.row.flags |= f
	}
}

func (d *decoder) time() int64 {
	t := d.Int()
	if t > maxTime || t < -maxTime {
		d.Fail(fmt.Errorf("%d is out of range; times are nanoseconds, less than 2^62 from zero", t))
	}
	return t
}

func (d *decoder) small() int32 {
	n := d.Int()
	if n > math.MaxInt32 || n < math.MinInt32 {
		d.Fail(fmt.Errorf("%d does not fit in 32 bits", n))
	}
	return int32(n)
}

func (d *decoder) outcome() uint8 {
	text := lower(d.Text())
	for i, o := range &outcomes {
		if string(text) == string(o) {
			return uint8(i)
		}
	}
	d.Fail(fmt.Errorf("%.40q is not ok, fail, refused or unknown", text))
	return 0
}

func lower(text []byte) []byte {
	for _, c := range text {
		if 'A' <= c && c <= 'Z' {
			return bytes.ToLower(text)
		}
	}
	return text
}

func (d *decoder) texts() (list []string) {
	for more := d.Array(); more; more = d.More(']') {
		list = append(list, string(d.Text()))
	}
	return list
}

func (d *decoder) items() {
	d.entries = d.entries[:0]
	for more := d.Object(); more; more = d.More('}') {
		e := Entry{d.h.symbol(d.Name()), d.value()}
		for len(d.places) <= int(e.Key) {
			d.places = append(d.places, 0)
		}
		if at := int(d.places[e.Key]); at < len(d.entries) && d.entries[at].Key == e.Key {
			d.entries[at] = e // as in a batch, the last write of a key wins
			continue
		}
		d.places[e.Key] = int32(len(d.entries))
		d.entries = append(d.entries, e)
	}
	d.keepEntries(hasItems)
}

func (d *decoder) members() {
	d.entries = d.entries[:0]
	for more := d.Array(); more; more = d.More(']') {
		d.entries = append(d.entries, Entry{Value: d.h.symbol(d.Text())})
	}
	d.keepEntries(hasMembers)
}

func (d *decoder) keepEntries(f flags) {
	d.row.flags |= f
	if len(d.entries) > 0 {
		d.detail.entries = slices.Clone(d.entries)
	}
}
