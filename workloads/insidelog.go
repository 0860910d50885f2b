package workloads

import (
	"strconv"
	"sync"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/inside"
)

// insideLog turns the records of one session into lines of the history.
type insideLog struct {
	*runningStream
	session *inside.Session
	spec    inside.Spec
	// ids are the workers' client ids.
	ids []int

	mu sync.Mutex
	// closed says that the last record has been logged.
	closed bool
	// begun has each worker's operation that was logged as unknown. It has no id if there is none.
	begun []history.Op
	// lost is how long the harness had been suspended at lookedAt. For unheld of that, the node was not held.
	lost, unheld, lookedAt int64
	// The node went on through the latest suspension, which lies between these times.
	unwatchedFrom, unwatchedTo int64

	// line is reused, with all that it points to but the value, which others keep.
	line          history.Op
	due, returned int64
}

func newInsideLog(r *runningStream, session *inside.Session, spec inside.Spec, ids []int, lost int64) *insideLog {
	return &insideLog{
		runningStream: r, session: session, spec: spec, ids: ids, begun: make([]history.Op, len(ids)),
		lost: lost, unheld: lost - r.client.Recorder.Waited(), lookedAt: r.client.Recorder.Now(),
	}
}

// look brings the node, and this log, up to date with the harness. The caller holds l.mu.
func (l *insideLog) look() {
	ran, lost := l.client.Recorder.Running()
	l.session.Tell(lost, l.inserted.Load())
	if unheld := lost - l.client.Recorder.Waited(); unheld > l.unheld {
		l.unheld, l.unwatchedFrom, l.unwatchedTo = unheld, l.lookedAt, ran+lost
	}
	l.lost, l.lookedAt = lost, ran+lost
}

// logPuts may be called from any goroutine.
func (l *insideLog) logPuts() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed {
		l.look()
		l.session.Puts(l)
	}
}

func (l *insideLog) logFinished() {
	l.mu.Lock()
	l.session.Mark()
	l.mu.Unlock()
	l.client.inside.logPuts()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.look()
	l.session.Reads(l)
}

// logLast follows Abandon. What is still in flight ends as unknown, for the given reason.
func (l *insideLog) logLast(why error) {
	l.logFinished()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.session.UnfinishedReads(l)
	for _, op := range l.begun {
		if op.ID != 0 {
			op.Error = why.Error()
			l.client.rememberDoubted(&op)
			l.client.Recorder.End(&op)
			l.call.tally.add(&op)
		}
	}
}

// start fills in what is known of an operation before its call.
func (l *insideLog) start(worker int, r *inside.Record) *history.Op {
	op := &l.line
	*op = history.Op{Client: l.ids[worker], Node: l.call.Node, Kind: history.Get, Key: l.keys.Name(int(r.Key)), Call: r.Call}
	switch {
	case r.Put:
		op.Kind, op.Value, op.Size = history.Put, new(strconv.FormatInt(r.Value, 10)), int(r.Size)
	case l.longestScan > 0:
		op.Kind, op.Prefix, op.Lower, op.Key = history.Scan, l.keys.Stem(int(r.Key)), op.Key, ""
		op.Limit, op.Order = int(r.Size), history.Ascending
	}
	if r.Due != inside.NotDue {
		l.due, op.Due = min(r.Due, r.Call, l.client.Recorder.TimeOf(l.schedule.Due(int(r.N)))), &l.due
	}
	if l.closedLoop() {
		op.Warmup = l.warmup > 0 && r.Call-l.lost < l.warm
	} else {
		op.Warmup = l.schedule.Due(int(r.N)) < l.warm
	}
	l.schedule.Next = max(l.schedule.Next, int(r.N)+l.schedule.Stride)
	return op
}

// InFlight logs an operation as unknown, once.
func (l *insideLog) InFlight(worker int, r *inside.Record) {
	if l.begun[worker].ID != 0 {
		return
	}
	op := *l.start(worker, r)
	op.Outcome = history.Unknown
	if op.Due != nil {
		op.Due = new(*op.Due)
	}
	l.client.Recorder.Add(&op)
	l.begun[worker] = op
}

// Finished logs an operation that has returned.
func (l *insideLog) Finished(worker int, r *inside.Record, text string) {
	op := l.start(worker, r)
	l.returned, op.Return, op.Inside, op.Outcome = r.Return, &l.returned, r.Return-r.Call, history.OK
	// A suspension is left out of every latency, so these would seem to have taken no time.
	op.Warmup = op.Warmup || r.Return > l.unwatchedFrom && r.Call < l.unwatchedTo
	switch r.Result {
	case inside.Done:
		if r.Put {
			l.client.remember(op, l.spec.Shape.Form(r.Value), history.Item{Key: op.Key, Value: op.Value})
		} else {
			op.Value = new(strconv.FormatInt(r.Value, 10))
		}
	case inside.Absent:
	case inside.Damaged:
		op.Value = new(text)
	case inside.Listed:
		op.Items = inside.Items(text)
	case inside.Failed:
		op.Outcome, op.Error = history.Fail, text
	case inside.Unknown:
		op.Outcome, op.Error = history.Unknown, text
		l.client.rememberDoubted(op)
	}
	l.host.Qualify(op, r.View)
	if begun := &l.begun[worker]; r.Put && begun.ID != 0 {
		op.ID, begun.ID = begun.ID, 0
		l.client.Recorder.Write(op)
	} else {
		l.client.Recorder.Add(op)
	}
	l.call.tally.add(op)
	l.noteInsert(int(r.N), op.Outcome)
}
