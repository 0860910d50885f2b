package pd

import (
	"context"

	"google.golang.org/grpc"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/flaw"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
)

// stream is the leader's end of one Server's stream.
type stream struct {
	*member
	leadership *leadership
	out        *outbox
	// lifetime ends the stream. confirmLead is called before each Alive.
	lifetime    context.Context
	confirmLead func(context.Context) (index uint64, err error)
	// afterReply is run when the Server next speaks.
	afterReply func()
}

func (m *member) watch(conn grpc.BidiStreamingServer[wire.Up, wire.Down]) error {
	r, err := m.leasing()
	if err != nil {
		return err
	}
	s := &stream{member: m, leadership: r, out: newOutbox(m.config.Window, m.config.Flaw), lifetime: r.ctx, confirmLead: r.confirm, afterReply: func() {}}
	// FLAW: having once led, the PD never asks whether it still does.
	if m.config.Flaw == flaw.NoReadIndex {
		s.lifetime, s.confirmLead = context.Background(), func(context.Context) (uint64, error) { return 0, nil }
	}
	ctx, cancel := node.Both(conn.Context(), s.lifetime)
	defer cancel()
	// Both goroutines may be blocked on the connection, which only returning from here closes.
	ended := make(chan error, 2)
	go func() { ended <- s.receive(ctx, conn) }()
	go func() { ended <- s.send(ctx, conn) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *stream) receive(ctx context.Context, conn grpc.BidiStreamingServer[wire.Up, wire.Down]) error {
	defer s.leadership.sender.forget(s.out)
	for {
		message, err := conn.Recv()
		if err != nil {
			return err
		}
		s.afterReply()
		if message.Echo != nil {
			err = s.renew(ctx, *message.Echo)
		} else {
			err = s.open(ctx, message.Open)
		}
		if err != nil {
			return err
		}
	}
}

// open is the handshake, for the Hello and for graphs opened later. In this
// order, a change is in the snapshot, or in a frame, or in both.
func (s *stream) open(ctx context.Context, graphs []string) error {
	register := func() { s.leadership.sender.register(s.out, graphs) }
	// FLAW: the stream is registered only once the Server has its snapshot.
	if s.config.Flaw == flaw.SnapshotBeforeRegister {
		register, s.afterReply = func() {}, register
	}
	register()
	if _, err := s.leadership.confirm(ctx); err != nil {
		return err
	}
	s.out.snapshot(s.state.records(graphs))
	return nil
}

// renew answers an echo: a quorum confirms the stream's own term, every change
// up to then is put in the outbox, and the Alive goes in behind them.
func (s *stream) renew(ctx context.Context, echo wire.Echo) error {
	s.counters.Add(node.Echoes, 1)
	s.counters.Raise(node.Lag, s.out.lag(echo.Invalidated))
	index, err := s.confirmLead(ctx)
	if err != nil {
		return err
	}
	s.leadership.sender.reach(index)
	s.out.alive(echo)
	return nil
}

func (s *stream) send(ctx context.Context, conn grpc.BidiStreamingServer[wire.Up, wire.Down]) error {
	for {
		message, err := s.out.next(ctx)
		if err == nil {
			err = conn.Send(message)
		}
		switch {
		case err != nil:
			return err
		case message.Frame != nil:
			s.counters.Add(node.Frames, 1)
		case message.Alive != nil:
			s.counters.Add(node.Alives, 1)
		}
	}
}
