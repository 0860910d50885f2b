package rocksdb

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/history"
)

// checkDefined refuses a step that has no meaning, or whose result RocksDB leaves undefined.
func checkDefined(req cluster.Request, o node.Request) error {
	inTxn := req.Params.Has("txn")
	switch {
	case o.Action == node.Stage && (req.Params.Has("wal") || req.Params.Has("sync")):
		return errors.New("a transaction is written at its commit; give wal= and sync= to its begin")
	case o.Action == node.Stage && o.Merge:
		return errors.New("merge=true cannot be in a transaction")
	case o.Reading.ForUpdate && !inTxn:
		return errors.New("for-update=true needs txn=")
	case o.Reading.Batched && inTxn:
		return errors.New("a transaction has no batched multi-get; drop batched=")
	case req.Kind == history.DeleteRange && (req.Args[0] == "" || req.Args[0] >= req.Args[1]):
		return errors.New("FROM must be a key, and come before TO")
	case req.Kind == history.DeleteRange:
		return oneFamily("a range", req.Args)
	case o.Action == node.Ingest, o.Reading.Batched:
		keys := make([]string, len(o.Entries))
		for i, e := range o.Entries {
			keys[i] = e.Key
		}
		return oneFamily("this step", keys)
	case o.Action == node.Scan:
		return cmp.Or(checkRange(o), checkScan(o.Range, inTxn))
	case o.Action == node.Walk:
		return cmp.Or(checkMoves(o.Moves), checkRange(o))
	case o.Action == node.Compact:
		return checkRange(o)
	}
	return nil
}

func oneFamily(what string, keys []string) error {
	for _, key := range keys {
		if family.Of(key) != family.Of(keys[0]) {
			return fmt.Errorf("%s keeps to one column family, but %q and %q are in two", what, keys[0], key)
		}
	}
	return nil
}

func checkRange(o node.Request) error {
	keys := namedKeys(o)
	if lower, upper := o.Range.Lower, o.Range.Upper; upper != "" && (lower > upper || lower == upper && o.Action != node.Compact) {
		return fmt.Errorf("the range from %q to %q is empty", lower, upper)
	}
	for _, familyName := range o.Families {
		if len(keys) > 0 && family.Of(keys[0]) != familyName {
			return fmt.Errorf("%q is not in column family %s", keys[0], familyName)
		}
	}
	return oneFamily("a range", keys)
}

func checkScan(keys capi.Range, inTxn bool) error {
	switch {
	case keys.Seek != "" && !strings.HasPrefix(keys.Seek, keys.Prefix):
		return fmt.Errorf("from=%s does not start with the prefix %q", keys.Seek, keys.Prefix)
	case keys.Seek != "" && (keys.Seek < keys.Lower || keys.Upper != "" && keys.Seek > keys.Upper):
		return errors.New("from= is past to=; with reverse=true, from= is the higher key, and otherwise the lower")
	case keys.SamePrefix && keys.Seek == "" && (keys.Reverse || keys.Prefix == ""):
		return errors.New("same-prefix=true needs from=: RocksDB defines it only after a seek to a key")
	case keys.SamePrefix && inTxn:
		return errors.New("RocksDB does not keep a transaction's own writes to the prefix; drop same-prefix=")
	}
	return nil
}

func checkMoves(moves []capi.Move) error {
	for _, m := range moves {
		seeks := m.Direction == capi.Seek || m.Direction == capi.SeekForPrev
		plain := slices.Contains([]capi.Direction{capi.First, capi.Last, capi.Next, capi.Prev}, m.Direction)
		if seeks && m.Key == "" || !seeks && (!plain || m.Key != "") {
			return fmt.Errorf("unknown move %q; write first, last, next, prev, seek:KEY or seek-for-prev:KEY", m.Direction)
		}
	}
	if moves[0].Relative() {
		return fmt.Errorf("a new iterator is at no key, so it cannot begin with %s", moves[0].Direction)
	}
	return nil
}
