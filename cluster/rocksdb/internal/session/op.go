package session

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
	"github.com/stalemate-dev/stalemate/history"
)

// Op is one operation on its way to a node and back.
type Op struct {
	*Session
	*cluster.Request
	Context context.Context
	Target  *Instance
	// Answer is the node's, once the call has been sent.
	Answer node.Reply

	// Changes are those that the call makes, now or at a commit. Write sets them.
	// A call that would change a key of cluster.data is refused.
	Changes []promise.Change
	// cacheOnly says that the call may decline to read a file.
	cacheOnly bool
}

// Begin returns the Op for a request.
func (s *Session) Begin(ctx context.Context, req *cluster.Request) *Op {
	return &Op{Session: s, Request: req, Context: ctx, Target: s.Instance(req.Node)}
}

// Send makes a call, and classifies its outcome.
func (op *Op) Send(call node.Call) cluster.Reply { return op.SendThen(call, func() {}) }

// SendThen is Send, and calls over once the node can no longer be working on the call.
// After a time-out, that is later than SendThen returns.
func (op *Op) SendThen(call node.Call, over func()) cluster.Reply {
	var err error
	if slices.ContainsFunc(op.Changes, func(c promise.Change) bool { return op.existing.has(c.Family, c.Key) }) {
		over()
		op.Answer = node.Reply{Error: "cluster.data has that key, and steps leave those alone", NotSent: true, Ended: true}
	} else {
		op.Answer, err = op.Target.call(op.Context, node.Request{ID: op.ID, At: op.Call, Call: call}, over)
		op.existing.hide(&op.Answer)
	}
	answer, traits := &op.Answer, call.Traits()
	reply := cluster.Reply{Outcome: history.OK, Error: answer.Error, Inside: answer.Inside, Counters: answer.Counters}
	switch {
	case errors.Is(err, errDown):
		reply.Outcome, reply.Error = history.Fail, err.Error()
	case err != nil:
		reply.Outcome, reply.Error = history.Unknown, err.Error()
	case answer.Error != "" && traits.Writes && !answer.NotSent:
		reply.Outcome = history.Unknown // it may have reached the WAL
	case answer.Error != "":
		reply.Outcome = history.Fail
	}
	if err == nil {
		op.Promises.Answered(op.Target.Name, answer.View)
	}
	if reply.Outcome != history.OK {
		op.ExcuseFailure(traits.Task, &reply)
		op.insist(&reply)
	}
	return reply
}

// insist keeps a fault that came during a step on the primary from excusing a hang that outlasts it, or an error that it cannot cause.
func (op *Op) insist(reply *cluster.Reply) {
	switch {
	case op.Target.Role != role.Primary:
	case history.IsTimeout(reply.Outcome, reply.Error) && op.Promises.Hung(op.Now(), op.Call):
		reply.Owed, reply.Excused, reply.AfterError = true, false, false
	default:
		reply.Owed = op.Answer.Error != "" && op.Owes(*reply)
	}
}

// Owes reports whether no fault can be the cause of an error that the library returned.
func (op *Op) Owes(failure cluster.Reply) bool {
	return op.Target.Role == role.Primary && !failure.Excused && op.Promises.FilesIntact()
}

// ExcuseFailure decides whether RocksDB promises better than a failure, and says so in the reply.
func (op *Op) ExcuseFailure(task promise.Task, reply *cluster.Reply) {
	f := promise.Failure{Node: op.Target.Name, Call: op.Call, Task: task, NotSent: op.Answer.NotSent}
	switch {
	case op.Answer.Ended, op.cacheOnly && strings.HasPrefix(reply.Error, "Result incomplete"):
		f.Own, reply.Outcome = promise.Declined, history.Refused
	case op.Answer.Conflict:
		f.Own = promise.Conflict
	case op.Answer.Overlapped, task != promise.Opening && strings.Contains(reply.Error, "No such file") && op.Target.Options.OpensFilesLate():
		f.Own = promise.FilesChanged
	}
	excuse := op.Promises.Failed(f)
	reply.Excused, reply.AfterError = excuse != "", excuse == promise.InjectedError
}

// Moment returns the moment of an operation on the primary that is about to be sent.
func (op *Op) Moment() promise.Moment {
	return promise.Moment{ID: op.ID, At: op.Promises.Visible(promise.Keys{}, op.Call)}
}

// Write sends a call that makes a write, which the history has as the operation itself.
func (op *Op) Write(call node.Call, write promise.Write) cluster.Reply {
	write.IDs = []int64{op.ID}
	return op.write(call, write)
}

func (op *Op) write(call node.Call, write promise.Write) cluster.Reply {
	write.Call, op.Changes = op.Call, write.Changes
	if op.Steps.Has(admission.SingleDeletes) {
		turn := op.singleDelete.RLocker()
		if len(write.Changes) == 1 && write.Changes[0].Single {
			turn = &op.singleDelete
		}
		turn.Lock()
		defer turn.Unlock()
	}
	op.searching.RLock()
	pending, err := op.Promises.WriteBegan(write)
	op.searching.RUnlock()
	if err != nil {
		return cluster.Reply{Outcome: history.Refused, Excused: true, Error: err.Error()}
	}
	reply := op.SendThen(call, func() { op.Promises.WriteEnded(op.Now(), pending) })
	op.Promises.WriteAnswered(op.Now(), pending, reply.Outcome, op.Answer.Error != "")
	return reply
}

// WriteAs is Write for a verb that the checks do not know. It logs the parts that the write amounts to.
func (op *Op) WriteAs(call node.Call, write promise.Write, parts ...history.Op) cluster.Reply {
	for i := range parts {
		op.BeginPart(&parts[i])
		write.IDs = append(write.IDs, parts[i].ID)
	}
	reply := op.write(call, write)
	for i := range parts {
		op.EndPart(&parts[i], reply)
	}
	for _, c := range write.Changes {
		item := history.Item{Key: c.Key}
		if !c.Delete {
			item.Value = &c.Value
		}
		reply.Items = append(reply.Items, item)
	}
	return reply
}

// BeginPart logs the start of one of the operation's further effects.
func (op *Op) BeginPart(part *history.Op) {
	part.Client, part.Node, part.PartOf = op.Client, op.Node, op.ID
	op.Recorder.Begin(part)
}

// EndPart logs the end of a part, with the outcome of the whole.
func (op *Op) EndPart(part *history.Op, reply cluster.Reply) {
	part.Outcome, part.Error = reply.Outcome, reply.Error
	op.Recorder.End(part)
}

// Open opens the node's database, and then checks that it has the keys of cluster.data.
func (op *Op) Open(call *node.Open) (reply cluster.Reply) {
	if op.Target.Role == role.Primary {
		reply = op.OpenPrimary(call)
	} else {
		reply = op.Send(call)
	}
	op.checkExisting(&reply)
	return reply
}

// OpenPrimary opens the primary's database, and revokes the writes that it may have lost.
func (op *Op) OpenPrimary(call *node.Open) cluster.Reply {
	recovery := op.Promises.OpenBegan(op.Now())
	reply := op.Send(call)
	op.searching.Lock()
	defer op.searching.Unlock()
	op.Promises.OpenAnswered(op.Now(), recovery, reply.Outcome)
	recovery.Search(func(key string) *string {
		if op.Context.Err() != nil {
			return nil
		}
		if answer, _ := op.Target.Ask(op.Context, &node.Peek{Key: key}); len(answer.Entries) > 0 {
			return &answer.Entries[0].Value
		}
		return nil
	})
	reply.Revokes = op.Promises.Recovered(op.Now(), recovery)
	return reply
}

// OptionChange is one step's options, for some families or with none for all.
type OptionChange struct {
	Options  options.List
	Families []string
}

// Config returns how the node opens now, with further changes if any.
func (op *Op) Config(further ...OptionChange) node.Config {
	changes, _ := op.changes.Load(op.Node)
	config := op.Target.Config
	for _, c := range slices.Concat(changes, further) {
		config = config.With(op.Target.Options.Kept(c.Options).Texts(), c.Families)
	}
	if len(changes)+len(further) > 0 {
		config.Options = append(slices.Clip(config.Options), options.Harness)
	}
	return config
}

// KeepChange makes a step's options hold for later opens too, unless the step is known to have failed.
func (op *Op) KeepChange(change OptionChange, outcome history.Outcome) {
	if change.Options != nil && (outcome == history.OK || outcome == history.Unknown) {
		earlier, _ := op.changes.Load(op.Node)
		op.changes.Store(op.Node, append(slices.Clip(earlier), change))
	}
}
