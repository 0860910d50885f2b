package node

import (
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
)

// This file has the calls with which the harness looks into a database. The history does not show them.

// Peek is a plain get. It leaves the key's entry in Reply.Entries, if the key is there.
type Peek struct{ Key string }

// Wire implements Call.
func (p *Peek) Wire(c *wire.Codec) { c.Fields(&p.Key) }

// Traits implements Call.
func (*Peek) Traits() Traits { return Traits{Reads: true} }

// Serve implements Call.
func (p *Peek) Serve(j *Job) (err error) {
	if name := family.Of(p.Key); j.DB.Has(name) {
		j.Reply.Names = []string{name}
		j.Reply.Entries, err = j.DB.Get(name, p.Key)
	}
	return err
}

// Page leaves a range of one family in Reply.Entries.
type Page struct {
	Family string
	Range  capi.Range
}

// Wire implements Call.
func (p *Page) Wire(c *wire.Codec) { c.Fields(&p.Family, &p.Range) }

// Traits implements Call.
func (*Page) Traits() Traits { return Traits{Reads: true} }

// Serve implements Call.
func (p *Page) Serve(j *Job) error {
	return j.scan(func(name string) bool { return name == p.Family }, p.Range)
}

func (j *Job) scan(wanted func(family string) bool, keys capi.Range) error {
	return j.Read(capi.Reading{}, wanted, func(r *capi.Reader, families []string) (err error) {
		j.Reply.Entries, err = r.Scan(families, keys)
		return err
	})
}

// Tables leaves the live SST files of a family in Reply.Names.
type Tables struct{ Family string }

// Wire implements Call.
func (t *Tables) Wire(c *wire.Codec) { c.Fields(&t.Family) }

// Traits implements Call.
func (*Tables) Traits() Traits { return Traits{} }

// Serve implements Call.
func (t *Tables) Serve(j *Job) error {
	j.Reply.Names = j.DB.Tables(t.Family)
	return nil
}

// Statistics leaves the figures of a benchmark in Reply.Counters.
type Statistics struct{}

// Wire implements Call.
func (*Statistics) Wire(*wire.Codec) {}

// Traits implements Call.
func (*Statistics) Traits() Traits { return Traits{Reads: true} }

// Serve implements Call.
func (*Statistics) Serve(j *Job) error {
	j.Reply.Counters = j.counters()
	return nil
}
