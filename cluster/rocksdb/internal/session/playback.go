package session

import (
	"context"
	"errors"
	"reflect"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/internal/tape"
)

// taping records a node's answers on a tape, or plays them back. The zero value does neither.
type taping struct {
	tape     *tape.Tape
	playback *tape.Playback
	now      func() int64

	mu sync.Mutex
	// times and ids lead from those of the recorded run to those of this one, since answers repeat them.
	times, ids map[int64]int64
}

// UseTape records the nodes' answers, or plays earlier ones back. Either may be nil. It must come before the first call.
func (s *Session) UseTape(recording *tape.Tape, playback *tape.Playback) {
	t := &taping{tape: recording, playback: playback, now: s.Recorder.Now, times: map[int64]int64{}, ids: map[int64]int64{}}
	for _, in := range s.Instances {
		in.taping = t
	}
}

// call asks the node through send, unless the playback has the answer.
func (t *taping) call(ctx context.Context, name string, o node.Request, over func(), send func() (node.Reply, error)) (node.Reply, error) {
	if t.playback.Playing() {
		defer over()
		return t.play(ctx, name, o)
	}
	at := t.now()
	reply, err := send()
	if t.tape != nil && err == nil {
		t.tape.Record(name, tape.Call{At: at, Request: o, Answer: reply})
	}
	return reply, err
}

func (t *taping) play(ctx context.Context, name string, o node.Request) (node.Reply, error) {
	call, answered := t.playback.Next(name)
	if !answered {
		<-ctx.Done()
		return node.Reply{}, context.Cause(ctx)
	}
	was, reply := call.Request.(node.Request), call.Answer.(node.Reply)
	if reflect.TypeOf(was.Call) != reflect.TypeOf(o.Call) {
		return node.Reply{}, errors.New("the traced run made another call here")
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.times[was.At], t.ids[was.ID] = o.At, o.ID
	reply.Opened, reply.CaughtUp = t.times[reply.Opened], t.times[reply.CaughtUp]
	reply.Moment.ID, reply.Moment.At = t.ids[reply.Moment.ID], t.times[reply.Moment.At]
	return reply, nil
}
