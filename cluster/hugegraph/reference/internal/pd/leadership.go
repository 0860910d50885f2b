package pd

import (
	"context"
	"log"
	"sync"

	"github.com/hashicorp/raft"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

var errNotLeader = status.Error(codes.Unavailable, "not the leader")

// leadership is one raft term in which this member leads. A stream belongs to one
// leadership, and ends with it.
type leadership struct {
	group  *group
	state  *state
	sender *sender
	term   uint64
	// began is the log index by which everything that earlier leaders committed had been applied.
	began uint64
	ctx   context.Context

	asked, answered node.Signal
	mu              sync.Mutex
	// round counts the calls of confirm. confirmed has, for each other member,
	// the last round that began before a heartbeat that it accepted was sent.
	round     uint64
	confirmed []uint64
}

// lead starts a leadership for each term that this member wins.
func (m *member) lead(ctx context.Context) {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	stepDown := func(error) {}
	for {
		select {
		case <-m.group.LeaderCh():
		case <-ctx.Done():
			stepDown(errNotLeader)
			return
		}
		m.leadership.Store(nil)
		stepDown(errNotLeader)
		var term context.Context
		term, stepDown = context.WithCancelCause(ctx)
		if r := m.begin(term); r != nil {
			for i, peer := range m.group.others {
				tasks.Go(func() { r.sendHeartbeats(i, peer) })
			}
			tasks.Go(func() { r.sender.run(r.ctx) })
			tasks.Go(func() { m.rollOut(r.ctx) })
			m.leadership.Store(r)
			m.elected.Notify()
			log.Printf("leading in term %d", r.term)
		}
	}
}

// begin returns nil if this member does not lead.
func (m *member) begin(ctx context.Context) *leadership {
	term := m.group.CurrentTerm()
	for m.group.leads(term) {
		barrier := m.group.Barrier(0)
		if barrier.Error() == nil && m.group.leads(term) {
			return &leadership{
				group: m.group, state: m.state, sender: newSender(m.state), ctx: ctx,
				term: term, began: barrier.(raft.IndexFuture).Index(), confirmed: make([]uint64, len(m.group.others)),
			}
		}
		_ = pace.Sleep(ctx, wire.Redial)
	}
	return nil
}

// confirm is raft's ReadIndex. It returns once a quorum has shown that this
// member still led, in this term, after the call began, and all that was
// committed by then is applied. It returns that commit index.
//
// The library's VerifyLeader would not do: it counts replies to heartbeats that
// were already on their way, which after a freeze may be of any age.
func (r *leadership) confirm(ctx context.Context) (index uint64, err error) {
	ctx, cancel := node.Both(ctx, r.ctx)
	defer cancel()
	index = r.group.CommitIndex()
	r.mu.Lock()
	r.round++
	round := r.round
	r.mu.Unlock()
	r.asked.Notify()
	if err := r.answered.Await(ctx, func() bool { return r.hasQuorum(round) }); err != nil {
		return 0, err
	}
	if !r.group.leads(r.term) {
		return 0, errNotLeader
	}
	return index, r.state.changed.Await(ctx, func() bool { return max(r.began, r.state.applied()) >= index })
}

func (r *leadership) hasQuorum(round uint64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	votes := 1
	for _, confirmed := range r.confirmed {
		if confirmed >= round {
			votes++
		}
	}
	return 2*votes > len(r.confirmed)+1
}

// sendHeartbeats keeps one heartbeat in flight to a peer until the peer has confirmed every round.
func (r *leadership) sendHeartbeats(i int, peer raft.Server) {
	var round uint64
	behind := func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		round = r.round
		return round > r.confirmed[i]
	}
	for r.ctx.Err() == nil && r.asked.Await(r.ctx, behind) == nil {
		if !r.group.heartbeat(peer, r.term) {
			_ = pace.Sleep(r.ctx, wire.Redial)
			continue
		}
		r.mu.Lock()
		r.confirmed[i] = round
		r.mu.Unlock()
		r.answered.Notify()
	}
}
