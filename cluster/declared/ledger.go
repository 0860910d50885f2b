package declared

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/history"
)

// pending stands for the return of a write that may yet take effect.
const pending = math.MaxInt64

var writeKinds = []history.Kind{history.Put, history.Create, history.CAS, history.Append, history.Delete, history.Batch}

// ledger turns a file's promises into the terms of a history: which writes a
// fault revokes, and since when each read must be up to date. It is safe for concurrent use.
type ledger struct {
	promises spec.Promises
	// longest is the greatest age at which a write may still be lost.
	longest spec.Age

	mu sync.Mutex
	// writes are those that no fault has put in doubt yet. It is empty if all must survive.
	writes  []*write
	revoked []int64
	// doubts has the keys that may have lost a write, and have not been written since.
	doubts map[string]doubt
	// caughtUp is when each node's last successful catch-up was called.
	caughtUp map[string]int64
}

type write struct {
	id, call, returned int64
	keys               []string
	// lost says that a fault may have taken it.
	lost bool
}

// doubt says that a key may lack the writes from since on, because of a fault at a later time.
type doubt struct{ since, fault int64 }

func newLedger(p spec.Promises) *ledger {
	return &ledger{promises: p, longest: max(p.SurviveKill, p.SurvivePowerCut), doubts: map[string]doubt{}, caughtUp: map[string]int64{}}
}

// begin notes an operation that is about to be sent to a node of the role. finish
// returns a read's since, if that is not its call, and the writes that are newly revoked.
func (l *ledger) begin(role string, op history.Op) (finish func(outcome history.Outcome, now int64) (since *int64, revoked []int64)) {
	bound, stale := l.promises.MayBeStale[role]
	if l.longest == 0 && !stale {
		return func(history.Outcome, int64) (*int64, []int64) { return nil, nil }
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	w, since := l.noteWrite(op), op.Call
	if stale {
		if since = l.caughtUp[op.Node]; bound > 0 {
			since = max(since, op.Call-int64(bound))
		}
	}
	since = min(since, l.doubtedSince(op))
	return func(outcome history.Outcome, now int64) (*int64, []int64) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if w != nil {
			l.finishWrite(w, op.Kind, outcome, now)
		} else if op.Kind == history.CatchUp && outcome == history.OK {
			l.caughtUp[op.Node] = max(l.caughtUp[op.Node], op.Call)
		}
		revoked := l.revoked
		l.revoked = nil
		// A fault may have come while the read was in flight.
		if since = min(since, l.doubtedSince(op)); since == op.Call || op.Kind != history.Get && op.Kind != history.Scan {
			return nil, revoked
		}
		return &since, revoked
	}
}

func (l *ledger) noteWrite(op history.Op) *write {
	if !slices.Contains(writeKinds, op.Kind) {
		return nil
	}
	w := &write{id: op.ID, call: op.Call, returned: pending}
	if op.Kind != history.Batch {
		w.keys = []string{op.Key}
	}
	for _, item := range op.Items {
		w.keys = append(w.keys, item.Key)
	}
	if l.longest > 0 {
		l.writes = append(l.writes, w)
	}
	return w
}

func (l *ledger) finishWrite(w *write, kind history.Kind, outcome history.Outcome, now int64) {
	switch {
	case outcome == history.Fail || outcome == history.Refused:
		w.keys = nil
	case outcome != history.OK:
	case w.lost:
		w.returned, l.revoked = now, append(l.revoked, w.id)
	default:
		w.returned = now
		for _, key := range w.keys {
			// An append does not bring back the members that were lost.
			if kind != history.Append && w.call > l.doubts[key].fault {
				delete(l.doubts, key)
			}
		}
	}
}

func (l *ledger) doubtedSince(read history.Op) int64 {
	since := read.Call
	if d, doubted := l.doubts[read.Key]; doubted && read.Kind == history.Get {
		since = min(since, d.since)
	} else if read.Kind == history.Scan {
		for key, d := range l.doubts {
			if strings.HasPrefix(key, read.Prefix) {
				since = min(since, d.since)
			}
		}
	}
	return since
}

// lose notes that a node of the role ended at a time, in a way that only writes of some age are
// promised to survive. Any node may have held them, unless it is a stale copy that takes no writes.
func (l *ledger) lose(role *spec.Role, at int64, age spec.Age) {
	if age == 0 || isStaleCopy(l.promises, role) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, w := range l.writes {
		if w.call > at || w.returned < at-int64(age) {
			continue
		}
		if w.returned != pending {
			l.revoked = append(l.revoked, w.id)
		}
		w.lost = true
		for _, key := range w.keys {
			d, doubted := l.doubts[key]
			if !doubted || w.call < d.since {
				d.since = w.call
			}
			d.fault = max(d.fault, at)
			l.doubts[key] = d
		}
	}
	// A write is lost once. Keeping it would put its key in doubt again at every later fault.
	l.writes = slices.DeleteFunc(l.writes, func(w *write) bool { return w.lost })
}

func (l *ledger) takeRevoked() (ids []int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	ids, l.revoked = l.revoked, nil
	return ids
}
