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

var writeKinds = []history.Kind{history.Put, history.Create, history.CAS, history.Append, history.Delete, history.Batch, history.Txn}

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
	// doubts has the keys that may have lost a write.
	doubts map[string][]*doubt
	// caughtUp is when each node's last successful catch-up was called.
	caughtUp map[string]int64
}

type write struct {
	id, call, returned int64
	keys               []string
	// lost says that a fault may have taken it.
	lost bool
	// ended are the doubts that it ended. They hold again if it is lost too.
	ended []*doubt
}

// doubt says that a key may lack the writes from since on, because of a fault at a later time.
// It lasts until a write of the key is acknowledged, and a node that is further behind than that still has it.
type doubt struct{ since, fault, until int64 }

func newLedger(p spec.Promises) *ledger {
	return &ledger{promises: p, longest: max(p.SurviveKill, p.SurvivePowerCut), doubts: map[string][]*doubt{}, caughtUp: map[string]int64{}}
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
		since = l.caughtUp[op.Node]
		if bound > 0 {
			since = max(since, op.Call-int64(bound))
		}
	}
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
		since = l.beforeDoubts(op, since)
		if since == op.Call || op.Kind != history.Get && op.Kind != history.Scan && op.Steps == nil {
			return nil, revoked
		}
		return &since, revoked
	}
}

func (l *ledger) noteWrite(op history.Op) *write {
	appended := op.Appended()
	if !slices.Contains(writeKinds, op.Kind) || op.Kind == history.Txn && appended == nil {
		return nil
	}
	w := &write{id: op.ID, call: op.Call, returned: pending}
	if op.Kind != history.Batch && op.Kind != history.Txn {
		w.keys = []string{op.Key}
	}
	for _, item := range append(appended, op.Items...) {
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
			for _, d := range l.doubts[key] {
				// An append does not bring back the members that were lost.
				if kind != history.Append && kind != history.Txn && d.until == pending && w.call > d.fault {
					d.until, w.ended = now, append(w.ended, d)
				}
			}
		}
	}
}

// beforeDoubts moves a read's since back past the writes that its keys may have lacked at that time or later.
func (l *ledger) beforeDoubts(read history.Op, since int64) int64 {
	earliest := since
	heed := func(doubts []*doubt) {
		for _, d := range doubts {
			if d.until >= since {
				earliest = min(earliest, d.since)
			}
		}
	}
	switch read.Kind {
	case history.Get:
		heed(l.doubts[read.Key])
	case history.Txn:
		for _, step := range read.Steps {
			heed(l.doubts[step.Key])
		}
	case history.Scan:
		for key, doubts := range l.doubts {
			if strings.HasPrefix(key, read.Prefix) {
				heed(doubts)
			}
		}
	default:
	}
	return earliest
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
		for _, d := range w.ended {
			d.fault, d.until = at, pending
		}
		for _, key := range w.keys {
			l.doubt(key, w.call, at)
		}
	}
	// A write is lost once. Keeping it would put its key in doubt again at every later fault.
	l.writes = slices.DeleteFunc(l.writes, func(w *write) bool { return w.lost })
}

// doubt widens the doubt that a key is in, or begins one.
func (l *ledger) doubt(key string, since, fault int64) {
	doubts := l.doubts[key]
	if i := slices.IndexFunc(doubts, func(d *doubt) bool { return d.until == pending }); i >= 0 {
		doubts[i].since, doubts[i].fault = min(doubts[i].since, since), max(doubts[i].fault, fault)
		return
	}
	l.doubts[key] = append(doubts, &doubt{since, fault, pending})
}

func (l *ledger) takeRevoked() (ids []int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	ids, l.revoked = l.revoked, nil
	return ids
}
