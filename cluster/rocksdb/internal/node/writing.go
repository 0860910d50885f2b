package node

import (
	"cmp"
	"hash/maphash"
	"slices"
	"sync"
)

// writesInFlight knows the writes that the primary is working on, which a secondary may show
// before it does. The harness tracks those that it sends, but cannot for load that the node issues.
type writesInFlight struct {
	mu  sync.Mutex
	all []writeInFlight
}

type writeInFlight struct {
	key  uint64 // hashed
	call int64
}

// anyKey is the hash of no key, which stands for all.
const anyKey = 0

var keySeed = maphash.MakeSeed()

func hashKey(key []byte) uint64 {
	if key == nil {
		return anyKey
	}
	return maphash.Bytes(keySeed, key)
}

func (f *writesInFlight) begin(key []byte, call int64) writeInFlight {
	w := writeInFlight{hashKey(key), call}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.all = append(f.all, w)
	return w
}

func (f *writesInFlight) end(w writeInFlight) {
	f.mu.Lock()
	defer f.mu.Unlock()
	i := slices.Index(f.all, w)
	f.all = slices.Delete(f.all, i, i+1)
}

// oldest returns the earliest call among the writes that may touch a key, or 0 if there is none.
func (f *writesInFlight) oldest(key []byte) (call int64) {
	hash := hashKey(key)
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, w := range f.all {
		if w.key == hash || w.key == anyKey || hash == anyKey {
			call = min(cmp.Or(call, w.call), w.call)
		}
	}
	return call
}
