package inside

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/internal/pace"
)

const (
	maxThreads = 256
	// heldInterval is how often a stream that is held looks whether it may go on.
	heldInterval = 500 * time.Microsecond
)

// Opener takes a stream's Spec.Options, and returns what makes a Store for each worker.
type Opener func(options []byte) (newStore func() Store, err error)

type server struct {
	open Opener
	// started is when the node's own clock read 0, and origin is that on the kernel's clock.
	// All streams use the one reading, so that their times are exactly comparable.
	started time.Time
	origin  func() int64

	mu      sync.Mutex
	threads int
}

// Serve issues a stream for each connection, until the listener closes.
func Serve(listener *net.UnixListener, open Opener) {
	s := &server{open: open, started: time.Now(), threads: runtime.GOMAXPROCS(0)}
	s.origin = sync.OnceValue(func() int64 { return Origin(func() int64 { return int64(time.Since(s.started)) }) })
	for {
		conn, err := listener.AcceptUnix()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			if err := s.issue(conn); err != nil {
				_, _ = io.WriteString(conn, err.Error()) // a harness that has gone needs no reason
			}
		}()
	}
}

func (s *server) issue(conn *net.UnixConn) error {
	spec, shared, err := receive(conn)
	if err != nil {
		return err
	}
	defer shared.unmap()
	newStore, err := s.open(spec.Options)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() { // the harness closes its end at the stop, to wake the workers that sleep
		_, _ = io.Copy(io.Discard, conn)
		cancel()
	}()
	s.addThreads(spec.Schedule.Workers)
	defer s.addThreads(-spec.Schedule.Workers)
	st := &stream{Spec: spec, memory: shared, started: s.started, offset: s.origin() - spec.Origin}
	if ClockOffsets() != spec.ClockOffsets {
		return errors.New("the node's clock is not the harness's")
	}
	var used atomic.Int32
	st.Schedule.Run(ctx, st, func(take func() (int, bool)) {
		w := &worker{stream: st, ring: shared.rings[used.Add(1)-1], store: newStore()}
		w.run(ctx, take)
	})
	shared.finished.Store(true)
	return nil
}

// addThreads gives each worker a thread. Go does not take one from a run of short C calls for
// 10 ms, so otherwise busy workers would keep each other, and the node's requests, waiting.
func (s *server) addThreads(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.threads += n
	runtime.GOMAXPROCS(min(s.threads, maxThreads))
}

// receive reads what Start sent.
func receive(conn *net.UnixConn) (spec Spec, shared *memory, err error) {
	rights := make([]byte, unix.CmsgSpace(4))
	_, length, _, _, err := conn.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return spec, nil, err
	}
	messages, err := unix.ParseSocketControlMessage(rights[:length])
	if err != nil || len(messages) != 1 {
		return spec, nil, errors.Join(errors.New("the node was sent no memory to share"), err)
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return spec, nil, err
	}
	defer unix.Close(fds[0])
	if err = gob.NewDecoder(conn).Decode(&spec); err == nil {
		shared, err = spec.mapMemory(fds[0])
	}
	return spec, shared, err
}

// stream is a Spec that a node is issuing. It is the schedule's clock.
type stream struct {
	Spec
	*memory
	started time.Time
	offset  int64
}

// now reads the harness's clock.
func (s *stream) now() int64 { return int64(time.Since(s.started)) + s.offset }

func (s *stream) Ran() int64 {
	now := s.awaitTurn()
	return now - s.lost.Load()
}

// awaitTurn returns the time, once the stream is not held.
func (s *stream) awaitTurn() (now int64) {
	for {
		until := s.heldUntil.Load()
		if now = s.now(); now >= until || s.abandoned.Load() {
			return now
		}
		pace.Block(min(time.Duration(until-now), heldInterval))
	}
}

func (s *stream) Stopped() int64 { return s.stopped.Load() }
