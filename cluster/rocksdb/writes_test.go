package rocksdb

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// A model store says what each key's value really is, in memory and in files.
// A read must be required to return the latest write exactly when the reader can have it, and
// never one that is newer than what the reader has. A value is its write's call.
func TestLedgerAgainstAModelStore(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		var clock int64
		tick := func() int64 { clock++; return clock }
		manual := rapid.Bool().Draw(t, "manual")
		l := newWriteTracker(tick, manual)
		keys := []string{"k", "a:k"}
		writes := map[string][]int64{}
		memory, files, buffered := map[string]int64{}, map[string]int64{}, map[string]int64{}
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) {
				key, noWAL := rapid.SampledFrom(keys).Draw(t, "key"), rapid.Bool().Draw(t, "noWAL")
				o := node.Request{At: tick(), Entries: []capi.Entry{{Key: key}}, Durability: capi.Durability{NoWAL: noWAL}}
				w := l.begin([]int64{o.At}, o)
				l.end(w)
				l.acknowledged(w)
				writes[key], memory[key] = append(writes[key], o.At), o.At
				if !noWAL && manual {
					buffered[key] = o.At
				} else if !noWAL {
					files[key] = o.At
				}
			},
			"flush": func(t *rapid.T) {
				key := rapid.SampledFrom(keys).Draw(t, "key")
				l.flushed(tick(), []string{family.Of(key)})
				files[key] = memory[key]
			},
			"flush-wal": func(*rapid.T) {
				l.walFlushed(tick())
				for key, value := range buffered {
					files[key] = max(files[key], value)
				}
			},
			"crash": func(*rapid.T) {
				l.restart()
				clear(buffered)
				for _, key := range keys {
					memory[key] = files[key]
				}
			},
			"": func(t *rapid.T) {
				for _, key := range keys {
					for onPrimary, has := range map[bool]int64{true: memory[key], false: files[key]} {
						checkSince(t, l, key, onPrimary, has, writes[key])
					}
				}
			},
		})
	})
}

func checkSince(t *rapid.T, l *writeTracker, key string, onPrimary bool, has int64, writes []int64) {
	now := l.now()
	since := l.beforeVolatile(span{prefix: key, exact: true}, now, onPrimary)
	complete := true
	for _, call := range writes {
		if complete = call <= has; !complete && call < since {
			t.Fatalf("%s, primary %v: must return %d, but has %d", key, onPrimary, call, has)
		}
	}
	if scan := l.beforeVolatile(span{}, now, onPrimary); scan > since {
		t.Fatalf("a scan must see writes until %d, and a get only until %d", scan, since)
	}
	if complete && !onPrimary && since != now {
		t.Fatalf("%s is all in files, but is required only until %d", key, since)
	}
}

func TestThePrimaryDoesNotOweAWriteInFlight(t *testing.T) {
	l := newWriteTracker(func() int64 { return 9 }, false)
	w := l.begin(nil, node.Request{At: 5, Entries: []capi.Entry{{Key: "ab"}}})
	for keys, want := range map[span]int64{{prefix: "ab", exact: true}: 5, {prefix: "a", exact: false}: 5, {prefix: "a", exact: true}: 7, {prefix: "b", exact: false}: 7} {
		if got := l.beforeInFlight(keys, 7); got != want {
			t.Errorf("%v must see writes until %d; want %d", keys, got, want)
		}
	}
	if l.end(w); l.beforeInFlight(span{}, 10) != 10 {
		t.Error("a write that has ended still counts")
	}
}
