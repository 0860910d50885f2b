package rocksdb

import (
	"maps"
	"slices"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/history"
)

// drops follows column families as they go. A drop deletes every key of its
// family, and a secondary that was open by then may go on serving them.
type drops struct {
	now      func() int64
	families family.List

	mu sync.Mutex
	// keys holds what was written to each family that some step drops.
	keys map[string]map[string]bool
	// ended is when each family's last drop ended.
	ended map[string]int64
}

func newDrops(now func() int64, all family.List) *drops {
	d := &drops{now: now, families: all, keys: map[string]map[string]bool{}, ended: map[string]int64{}}
	for _, f := range all {
		if f.Dropped {
			d.keys[f.Name] = map[string]bool{}
		}
	}
	return d
}

func (d *drops) wrote(entries []capi.Entry) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, e := range entries {
		if keys := d.keys[e.Family]; keys != nil {
			keys[e.Key] = true
		}
	}
}

func (d *drops) deletes(familyName string) (items []history.Item) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(d.keys[familyName])) {
		items = append(items, history.Item{Key: key})
	}
	return items
}

func (d *drops) begin(familyName string) (over func()) {
	set := func(t int64) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.ended[familyName] = t
	}
	set(never)
	return func() { set(d.now()) }
}

// unseen returns the families, among those that can hold the keys, about which
// an answer says nothing: they were made or dropped after the node opened.
func (d *drops) unseen(keys span, answer node.Reply) (names []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, f := range d.families {
		concerned := f.Name == family.Of(keys.prefix) || !keys.exact && family.CanHold(f.Name, keys.prefix)
		if concerned && (!slices.Contains(answer.Names, f.Name) || d.ended[f.Name] > answer.Opened) {
			names = append(names, f.Name)
		}
	}
	return names
}
