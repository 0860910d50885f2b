package workloads

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/values"
)

// This file is the client's memory of what it wrote, and of where.

// lastWrite is a key's last acknowledged write. A key whose writes all have an unknown outcome has the zero value.
type lastWrite struct {
	storedValue
	// at is when it was acknowledged.
	at int64
	// appended says that the key holds members, and byAudit that an audit made the key up.
	appended, byAudit bool
	// members are the acknowledged appends since the key's last other write.
	members []string
}

// WrittenKey is a key that a write was sent for, and may have reached.
type WrittenKey struct {
	Key string
	// At is when its last write was acknowledged, or 0 if none was.
	At int64
	// Size is that of its value, or an upper bound.
	Size int32
	// Appended says that it holds members, which only a get lists.
	Appended bool
	// InTxn says that a transaction appended to it.
	InTxn bool
}

// Written lists every key that the scenario wrote or loaded, in order.
func (c *Client) Written() []WrittenKey {
	c.mu.Lock()
	defer c.mu.Unlock()
	var all []WrittenKey
	for key, w := range c.latest {
		if !w.byAudit {
			all = append(all, WrittenKey{key, w.at, int32(w.form.Size), w.appended, c.lists[key]})
		}
	}
	for i, l := range c.loads {
		overwritten := slices.ContainsFunc(c.loads[i+1:], func(later loaded) bool {
			return slices.Equal(later.keys.Stems, l.keys.Stems) && later.keys.Size >= l.keys.Size
		})
		if !overwritten {
			all = l.appendKeys(all)
		}
	}
	for _, l := range c.doubtedLoads {
		all = l.appendKeys(all)
	}
	for key, appended := range c.doubted {
		all = append(all, WrittenKey{Key: key, Appended: appended, InTxn: c.lists[key]})
	}
	// Of the entries for one key, the newest write's comes first and is kept.
	slices.SortFunc(all, func(a, b WrittenKey) int {
		if order := strings.Compare(a.Key, b.Key); order != 0 {
			return order
		}
		return int(b.At - a.At)
	})
	return slices.CompactFunc(all, func(a, b WrittenKey) bool { return a.Key == b.Key })
}

// deletedRange is keys that a range delete removed at a time.
type deletedRange struct {
	history.Coverage
	at int64
}

// deletedAt returns when a key of the load was first deleted by range, or 0.
func (l loaded) deletedAt(key string) int64 {
	if i := slices.IndexFunc(l.deleted, func(r deletedRange) bool { return r.Has(key) }); i >= 0 {
		return l.deleted[i].at
	}
	return 0
}

func (l loaded) appendKeys(all []WrittenKey) []WrittenKey {
	all = slices.Grow(all, l.keys.Size)
	for n := range l.keys.Size {
		key := l.keys.Name(n)
		all = append(all, WrittenKey{Key: key, At: max(l.at, l.deletedAt(key)), Size: int32(l.shape.MaxSize)})
	}
	return all
}

// ShowsEveryWrite reports whether a get returned its key's last acknowledged write or a later one,
// and for a key that is appended to, every acknowledged member.
func (c *Client) ShowsEveryWrite(get history.Op) bool {
	c.mu.Lock()
	members, late := c.latest[get.Key].members, c.doubtedWrites[writeOf(get)]
	c.mu.Unlock()
	if late && get.Outcome == history.OK && len(get.Members) == 0 { // a write whose outcome is unknown may take effect at any time
		return true
	}
	if len(members) < 2 {
		return shows(get, c.lastWritten(get.Key).value)
	}
	listed := map[string]bool{}
	for _, member := range get.Members {
		listed[member] = true
	}
	return !slices.ContainsFunc(members, func(member string) bool { return !listed[member] })
}

// write is a key and a value, which is empty for a delete.
type write struct{ key, value string }

func writeOf(op history.Op) write { return write{op.Key, *cmp.Or(op.Value, new(""))} }

// noteLists remembers the keys that a transaction appends to.
func (c *Client) noteLists(op *history.Op) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lists == nil {
		c.lists = map[string]bool{}
	}
	for _, item := range op.Appended() {
		c.lists[item.Key] = true
	}
}

// Used reports whether the scenario sent an operation to a node.
func (c *Client) Used(node string) bool {
	_, used := c.used.Load(node)
	return used
}

// LastWriter returns the node that last acknowledged a write, or "".
func (c *Client) LastWriter() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lastWriter
}

// LastFailed reports whether the last operation of a kind to end, on any node, did not succeed.
func (c *Client) LastFailed(kind history.Kind) bool {
	_, failed := c.failing.Load(kind)
	return failed
}

func (c *Client) noteOutcome(op *history.Op) {
	lostRace := (op.Kind == history.Create || op.Kind == history.Txn) && op.Outcome == history.Fail
	if failed := op.Outcome != history.OK && !lostRace; failed {
		c.failing.Store(op.Kind, true)
	} else if c.LastFailed(op.Kind) {
		c.failing.Delete(op.Kind)
	}
}

func (c *Client) use(node string) {
	if !c.Used(node) {
		c.used.Store(node, true)
	}
}

// lastWritten returns the value of the key's last acknowledged write.
func (c *Client) lastWritten(key string) storedValue {
	c.mu.Lock()
	defer c.mu.Unlock()
	if w, found := c.latest[key]; found {
		return w.storedValue
	}
	return c.loadedValue(key)
}

// remember notes what an operation that succeeded has written.
func (c *Client) remember(op *history.Op, form values.Form, items ...history.Item) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.latest == nil {
		c.latest = map[string]lastWrite{}
	}
	c.lastWriter = op.Node
	for _, item := range items {
		old := c.latest[item.Key]
		w := lastWrite{storedValue: storedValue{item.Value, form}, at: *op.Return, appended: old.appended, byAudit: op.Audit}
		if op.Kind == history.Append || op.Kind == history.Txn {
			w.appended, w.members = true, old.members
			w.members = append(w.members, *item.Value)
		}
		c.latest[item.Key] = w
	}
}

// rememberDoubted notes the keys of an operation whose outcome is unknown, if it is a write.
func (c *Client) rememberDoubted(op *history.Op) {
	var keys []string
	switch op.Kind {
	case history.Put, history.Create, history.Append, history.Delete, history.CAS:
		keys = []string{op.Key}
	case history.Batch, history.Txn:
		for _, item := range append(op.Appended(), op.Items...) {
			keys = append(keys, item.Key)
		}
	}
	if keys == nil || op.Audit {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.doubted == nil {
		c.doubted, c.doubtedWrites = map[string]bool{}, map[write]bool{}
	}
	if op.Kind == history.Put || op.Kind == history.Delete {
		c.doubtedWrites[writeOf(*op)] = true
	}
	for _, key := range keys {
		c.doubted[key] = c.doubted[key] || op.Kind == history.Append || op.Kind == history.Txn
	}
}

func (c *Client) rememberDeleted(op *history.Op) {
	keys := history.Coverage{Lower: op.Lower, Upper: op.Upper, Except: op.Except}
	if keys.Upper == "" { // a system's own verb of that name
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, w := range c.latest {
		if keys.Has(key) {
			w.storedValue, w.at, w.members = storedValue{}, *op.Return, nil
			c.latest[key] = w
		}
	}
	for i := range c.loads {
		c.loads[i].deleted = append(c.loads[i].deleted, deletedRange{keys, *op.Return})
	}
}

// rememberLoad notes a load that has ended with an outcome.
func (c *Client) rememberLoad(l loaded, outcome history.Outcome) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if outcome == history.Unknown {
		c.doubtedLoads = append(c.doubtedLoads, l)
	}
	if outcome != history.OK {
		return
	}
	maps.DeleteFunc(c.latest, func(key string, _ lastWrite) bool {
		_, overwritten := l.keys.Number(key)
		return overwritten
	})
	l.at, c.lastWriter = c.Recorder.Now(), l.call.Node
	c.loads = append(c.loads, l)
}

// loadedValue returns what the latest load of a key wrote. The caller holds c.mu.
func (c *Client) loadedValue(key string) storedValue {
	for _, l := range slices.Backward(c.loads) {
		if n, found := l.keys.Number(key); found && l.deletedAt(key) == 0 {
			return l.value(n)
		}
	}
	return storedValue{}
}
