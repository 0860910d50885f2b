package server

import (
	"context"
	"errors"
	"io"
	"log"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/pdclient"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

// stream is the Server's end of its stream to the leader.
type stream struct {
	*server
	conn grpc.BidiStreamingClient[wire.Up, wire.Down]
	// greeted is closed when the Hello has its snapshot. Only receive sets isGreeted.
	greeted   chan struct{}
	isGreeted bool
	// brokeAt is when the last stream that got that far ended, if one has.
	brokeAt time.Time
}

// keepStream holds one stream at a time, so that nothing from an old one can
// follow the Hello of a new one.
func (s *server) keepStream(ctx context.Context) {
	var brokeAt time.Time
	for ctx.Err() == nil {
		leader, err := s.pd.Leader(ctx)
		if err != nil {
			return
		}
		tenure, leave := node.Both(ctx, leader.Current)
		st := &stream{server: s, greeted: make(chan struct{}), brokeAt: brokeAt}
		err = st.run(tenure, leader)
		pause := wire.Redial
		if st.isGreeted {
			log.Printf("the stream to %s ended: %v", leader.Name, err)
			brokeAt = time.Now()
			s.lease.disconnected()
		} else if status.Code(err) == codes.Unimplemented {
			pause = s.config.Echo
			if s.mode.CompareAndSwap(undecided, oldMode) {
				log.Printf("PD does not grant leases, so the schema cache will not be kept fresh: %v", err)
			}
		}
		_ = pace.Sleep(tenure, pause)
		leave()
	}
}

func (s *stream) run(ctx context.Context, leader pdclient.Leader) (err error) {
	tasks, ctx := errgroup.WithContext(ctx)
	if s.conn, err = wire.Watch.Open(ctx, leader.Conn); err != nil {
		return err
	}
	tasks.Go(s.receive)
	tasks.Go(func() error {
		// The reason for an end of file comes from receive.
		if err := s.send(ctx); !errors.Is(err, io.EOF) {
			return err
		}
		return nil
	})
	return tasks.Wait()
}

func (s *stream) send(ctx context.Context) error {
	opened, graphs := s.cache.opened.Next(), s.cache.names()
	if err := s.conn.Send(&wire.Up{Open: graphs}); err != nil {
		return err
	}
	select {
	case <-s.greeted:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	ticker := time.NewTicker(s.config.Echo)
	defer ticker.Stop()
	err := s.echo()
	for err == nil {
		select {
		case <-ticker.C:
			err = s.echo()
		case <-s.echoNow:
			err = s.echo()
		case <-opened:
			opened = s.cache.opened.Next()
			if all := s.cache.names(); len(all) > len(graphs) {
				err, graphs = s.conn.Send(&wire.Up{Open: all[len(graphs):]}), all
			}
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	return err
}

func (s *stream) echo() error {
	s.counters.Add(node.Echoes, 1)
	return s.conn.Send(&wire.Up{Echo: &wire.Echo{T0: s.lease.now(), Invalidated: s.cache.invalidated()}})
}

// receive handles messages strictly in order, which is what gives an Alive its meaning.
func (s *stream) receive() error {
	for {
		message, err := s.conn.Recv()
		switch {
		case err != nil:
			return err
		case message.Frame != nil:
			s.counters.Add(node.Frames, 1)
			s.cache.invalidate(*message.Frame)
		case message.Snapshot != nil:
			s.cache.registered(message.Snapshot.Records)
			s.greet()
		case message.Alive != nil:
			s.counters.Add(node.Alives, 1)
			s.lease.renew(message.Alive.T0)
			s.mode.Store(leaseMode)
		}
	}
}

func (s *stream) greet() {
	if s.isGreeted {
		return
	}
	s.isGreeted = true
	close(s.greeted)
	s.counters.Add(node.Handshakes, 1)
	if !s.brokeAt.IsZero() {
		s.counters.Raise(node.NoStreamMS, time.Since(s.brokeAt).Milliseconds())
	}
}
