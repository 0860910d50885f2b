package history

import (
	"bytes"
	"cmp"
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
	// ignored is the first field that the history has had of the latest format that it does not claim, which is needed.
	ignored string
	needed  int

	row    Row
	detail detail
	header bool
	// given has a bit for each of the fields that the line has had so far.
	given uint64
	// last is the line's previous field, and next[f] the field that followed f the
	// last time. Most lines have the same order, which saves a search for the name.
	last    int
	next    [64]int
	entries []Entry
	// places[key] is where that key was last put in entries, on any line.
	places []int32
	txn    stepDecoder
}

func (d *decoder) line(text []byte, number int) error {
	if text[0] == '[' {
		return errors.New("expected a JSON object on each line, not a list; jq -c '.[]' turns a list into lines")
	}
	d.Reset(text)
	d.row = Row{ID: int64(number), Call: NoTime, Return: NoTime, Since: NoTime, Due: NoTime}
	d.detail, d.header, d.given, d.last = detail{}, false, 0, len(fields)
	d.txn.unanswered, d.txn.putOff = false, false
	for more := d.Object(); more; more = d.More('}') {
		name, guessed := d.ExpectedName(fields[d.next[d.last]].name)
		if d.Err != nil {
			break
		}
		d.field(name, guessed)
		if d.Err != nil {
			return fieldError(name, d.Err)
		}
	}
	d.End()
	if d.Err != nil {
		return d.Err
	}
	first := !d.started
	d.started = true
	kind := d.h.kinds[d.row.kind]
	if d.header && kind == "" {
		switch {
		case first:
			return d.headerLine(text)
		case string(text) == raisedFormatLine:
			d.h.Header.Format = max(d.h.Header.Format, format2)
			return nil
		}
		return errors.New("a header, which only the first line may be")
	}
	if d.txn.putOff && kind == Txn {
		if err := d.readPutOffSteps(text); err != nil {
			return err
		}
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
	if name == DeleteRange && !d.recorded && d.knowsFormat2() && d.detail.more().upper == "" {
		return errors.New(`delete-range has no "upper"`)
	}
	if d.txn.unanswered && r.Outcome() == OK {
		return errors.New(`a get in this transaction has no "members"; write [] for none`)
	}
	if name == LoadKeys && d.h.Header.Format >= format2 {
		if _, err := parseLoad(d.detail.more().args); err != nil {
			return err
		}
	}
	if d.recorded || name.keyed() || r.Fault() || r.flags&(hasKey|hasValue|hasItems) == 0 {
		return r.validate(name)
	}
	kind, err := meaning(name)
	if err != nil {
		return err
	}
	r.kind = d.h.kindSymbol([]byte(kind))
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
	if version.Format > AuditedFormat {
		return fmt.Errorf("format %d is newer than this stalemate, which reads up to format %d; upgrade it", version.Format, AuditedFormat)
	}
	if err := json.Unmarshal(text, h); err != nil {
		return fmt.Errorf("header: %w", err)
	}
	return nil
}

// field decodes the value of the named field, or skips it if it is not one of ours.
func (d *decoder) field(name []byte, guessed bool) {
	i := d.next[d.last]
	if !guessed {
		name = lower(name)
		if i = slices.IndexFunc(fields, func(f field) bool { return f.name == string(name) }); i < 0 {
			d.Skip()
			return
		}
		if i >= len(fields)-len(format3Fields) && d.h.Header.Format < AuditedFormat {
			d.ignore(fields[i].name, AuditedFormat)
			return
		}
		if i >= len(format1Fields) && !d.knowsFormat2() {
			d.ignore(fields[i].name, 2)
			return
		}
		d.next[d.last] = i
	}
	f := &fields[i]
	d.last = i
	if f.sets&(hasValue|hasFrom) == 0 && d.Null() {
		return
	}
	f.decode(d)
	if d.given&(1<<i) != 0 {
		d.Fail(errGivenTwice)
	}
	d.given |= 1 << i
	d.row.flags |= f.sets
}

// ignore skips a field that only a later format has.
func (d *decoder) ignore(name string, format int) {
	if format > d.needed {
		d.ignored, d.needed = name, format
	}
	d.Skip()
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
	var repeated Symbol
	if d.detail.entries, repeated = d.object(); repeated != Null {
		d.rare().repeated = repeated
	}
}

// object reads keys and their values. It also returns the first key that comes twice.
func (d *decoder) object() (entries []Entry, repeated Symbol) {
	d.entries = d.entries[:0]
	for more := d.Object(); more; more = d.More('}') {
		e := Entry{d.h.symbol(d.Name()), d.value()}
		for len(d.places) <= int(e.Key) {
			d.places = append(d.places, 0)
		}
		if at := int(d.places[e.Key]); at < len(d.entries) && d.entries[at].Key == e.Key {
			d.entries[at] = e // as in a batch, the last write of a key wins
			repeated = cmp.Or(repeated, e.Key)
			continue
		}
		d.places[e.Key] = int32(len(d.entries))
		d.entries = append(d.entries, e)
	}
	return d.keptEntries(), repeated
}

func (d *decoder) members() {
	d.entries = d.entries[:0]
	for more := d.Array(); more; more = d.More(']') {
		d.entries = append(d.entries, Entry{Value: d.h.symbol(d.Text())})
	}
	d.detail.entries = d.keptEntries()
}

func (d *decoder) keptEntries() []Entry {
	if len(d.entries) == 0 {
		return nil
	}
	return slices.Clone(d.entries)
}
