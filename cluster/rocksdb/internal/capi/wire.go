package capi

import "github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"

// Wire implements wire.Message.
func (e *Entry) Wire(c *wire.Codec) {
	c.Fields(&e.Family, &e.Key, &e.Value, &e.Delete, &e.Single, &e.End)
}

// Wire implements wire.Message.
func (l *Lookup) Wire(c *wire.Codec) { c.Fields(&l.Key, &l.Value, &l.Error, &l.Found) }

// Wire implements wire.Message.
func (d *Durability) Wire(c *wire.Codec) { c.Fields(&d.NoWAL, &d.Sync) }

// Wire implements wire.Message.
func (r *Reading) Wire(c *wire.Codec) {
	c.Fields(&r.Snapshot, &r.Txn, &r.Iterator, &r.ForUpdate, &r.MayExist, &r.Batched, &r.CacheOnly, &r.AsyncIO, &r.ReadAhead, (*string)(&r.Fields))
}

// Wire implements wire.Message.
func (keys *Range) Wire(c *wire.Codec) {
	c.Fields(&keys.Lower, &keys.Upper, &keys.Seek, &keys.Prefix, &keys.Limit, &keys.Reverse, &keys.SamePrefix)
}

// Wire implements wire.Message.
func (m *Move) Wire(c *wire.Codec) { c.Fields((*string)(&m.Direction), &m.Key) }

// Wire implements wire.Message.
func (o *Options) Wire(c *wire.Codec) { c.Fields((*[]string)(o)) }

// Wire implements wire.Message.
func (o *Opening) Wire(c *wire.Codec) {
	c.Fields((*int)(&o.Mode), &o.Data, &o.Own, &o.Options, (*string)(&o.Transactions), (*string)(&o.Objects),
		&o.Timestamps, &o.Statistics, &o.Hurried, &o.Impatient, &o.Empty)
	wire.List(c, &o.Families, func(f *Family, c *wire.Codec) { c.Fields(&f.Name, &f.Options) })
}
