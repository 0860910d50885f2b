package workloads

import (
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
}

// Written lists every key that the scenario wrote or loaded, in order.
func (c *Client) Written() []WrittenKey {
	c.mu.Lock()
	defer c.mu.Unlock()
	var all []WrittenKey
	for key, w := range c.latest {
		if !w.byAudit {
			all = append(all, WrittenKey{key, w.at, int32(w.form.Size), w.appended})
		}
	}
	for _, l := range slices.Backward(c.loads) {
		all = l.appendKeys(all)
	}
	for _, l := range c.doubtedLoads {
		all = l.appendKeys(all)
	}
	for key, appended := range c.doubted {
		all = append(all, WrittenKey{Key: key, Appended: appended})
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

func (l loaded) appendKeys(all []WrittenKey) []WrittenKey {
	all = slices.Grow(all, l.keys.Size)
	for n := range l.keys.Size {
		all = append(all, WrittenKey{Key: l.keys.Name(n), At: l.at, Size: int32(l.shape.MaxSize)})
	}
	return all
}

// ShowsLastWrite reports whether a get returned its key's last acknowledged write, or a later one.
func (c *Client) ShowsLastWrite(get history.Op) bool { return shows(get, c.lastWritten(get.Key).value) }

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
		appended := op.Kind == history.Append || c.latest[item.Key].appended
		c.latest[item.Key] = lastWrite{storedValue{item.Value, form}, *op.Return, appended, op.Audit}
	}
}

// rememberDoubted notes the keys of an operation whose outcome is unknown, if it is a write.
func (c *Client) rememberDoubted(op *history.Op) {
	var keys []string
	switch op.Kind {
	case history.Put, history.Create, history.Append, history.Delete, history.CAS:
		keys = []string{op.Key}
	case history.Batch:
		for _, item := range op.Items {
			keys = append(keys, item.Key)
		}
	}
	if keys == nil || op.Audit {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.doubted == nil {
		c.doubted = map[string]bool{}
	}
	for _, key := range keys {
		c.doubted[key] = c.doubted[key] || op.Kind == history.Append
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
			w.storedValue, w.at = storedValue{}, *op.Return
			c.latest[key] = w
		}
	}
	for i := range c.loads {
		c.loads[i].deleted = append(c.loads[i].deleted, keys)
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
		if n, found := l.keys.Number(key); found && !slices.ContainsFunc(l.deleted, func(keys history.Coverage) bool { return keys.Has(key) }) {
			return l.value(n)
		}
	}
	return storedValue{}
}
