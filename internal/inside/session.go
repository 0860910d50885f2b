package inside

import (
	"encoding/gob"
	"errors"
	"io"
	"net"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/internal/pace"
)

// Session is the harness's side of a stream, for one life of its node. It is not safe for
// concurrent use.
//
// Puts and reads are taken apart, so that a put can be logged before any read that saw it: call
// Mark, then Puts on every session, and then Reads.
type Session struct {
	// Ended is closed once the node issues nothing more, whether it has finished or died.
	Ended <-chan struct{}

	conn    *net.UnixConn
	shared  *memory
	cursors []cursor
	puts    bool
	// refusal is what the node wrote before it closed the connection.
	refusal []byte
}

// cursor has the positions up to which a ring was marked, and up to which its puts were read.
type cursor struct{ marked, puts int64 }

// Visitor is shown the records of a session. It may not keep them.
type Visitor interface {
	// Finished is given the text of a record that has one.
	Finished(worker int, r *Record, text string)
	// InFlight may be shown one record many times.
	InFlight(worker int, r *Record)
}

// Start hands a stream to the node at the other end of conn, which the session then owns. It
// awaits no answer, since the node may be paused. The times are as for Hold.
func Start(conn *net.UnixConn, spec Spec, heldUntil, suspended int64) (s *Session, err error) {
	defer func() {
		if err != nil {
			conn.Close()
		}
	}()
	fd, err := unix.MemfdCreate("stalemate-load", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	if err := unix.Ftruncate(fd, int64(spec.memorySize())); err != nil {
		return nil, err
	}
	shared, err := spec.mapMemory(fd)
	if err != nil {
		return nil, err
	}
	shared.stopped.Store(pace.NotStopped)
	shared.lost.Store(suspended)
	shared.heldUntil.Store(heldUntil)
	ended := make(chan struct{})
	s = &Session{Ended: ended, conn: conn, shared: shared, cursors: make([]cursor, len(shared.rings)), puts: spec.Puts}
	// These fail if the node has just died, which Ended then shows.
	if _, _, err := conn.WriteMsgUnix([]byte{0}, unix.UnixRights(fd), nil); err == nil {
		_ = gob.NewEncoder(conn).Encode(spec)
	}
	go func() {
		defer close(ended)
		s.refusal, _ = io.ReadAll(conn)
	}()
	return s, nil
}

// Tell passes on how long the harness has been suspended, and how many keys have been inserted.
func (s *Session) Tell(suspended, inserted int64) {
	// Each store takes the workers' cache line from them.
	if s.shared.lost.Load() < suspended {
		s.shared.lost.Store(suspended)
	}
	if s.shared.inserted.Load() != inserted {
		s.shared.inserted.Store(inserted)
	}
}

// Hold lets no call begin before a time on the harness's clock, by which that will have been suspended
// for so long. Alone among the methods, it may be called at any time before Close.
func (s *Session) Hold(until, suspended int64) {
	s.shared.lost.Store(max(suspended, s.shared.lost.Load()))
	s.shared.heldUntil.Store(until)
}

// Stop stops the schedule as of a time on its clock. The operations in flight go on.
func (s *Session) Stop(at int64) {
	s.shared.stopped.Store(at)
	_ = s.conn.CloseWrite() // it fails only if the node has ended
}

// Abandon makes sure that the node begins no call but those of which it has published a record.
func (s *Session) Abandon() {
	s.shared.abandoned.Store(true)
	s.Stop(-pace.NotStopped)
}

// Mark notes which reads have finished.
func (s *Session) Mark() {
	for i := range s.cursors {
		s.cursors[i].marked = s.shared.rings[i].progress.Load() / 2
	}
}

// Puts shows the puts that have finished since the last call, and those in flight.
func (s *Session) Puts(v Visitor) {
	for i := 0; s.puts && i < len(s.cursors); i++ {
		r := &s.shared.rings[i]
		progress := r.progress.Load()
		r.visit(i, s.cursors[i].puts, progress/2, true, v)
		s.cursors[i].puts = progress / 2
		if progress%2 == 1 && r.at(progress/2).Put {
			v.InFlight(i, r.at(progress/2))
		}
	}
}

// Reads shows the gets and scans up to the mark, and frees their slots. Puts must have been called since Mark.
func (s *Session) Reads(v Visitor) {
	for i, c := range s.cursors {
		r := &s.shared.rings[i]
		r.visit(i, r.freed.Load(), c.marked, false, v)
		r.freed.Store(c.marked)
	}
}

// UnfinishedReads shows the reads that had begun, and not finished, at the mark. It is for a
// session that was abandoned before the mark.
func (s *Session) UnfinishedReads(v Visitor) {
	for i, c := range s.cursors {
		if r := &s.shared.rings[i]; r.progress.Load() > 2*c.marked && !r.at(c.marked).Put {
			v.InFlight(i, r.at(c.marked))
		}
	}
}

func (r *ring) visit(worker int, from, to int64, puts bool, v Visitor) {
	for from < to {
		record := r.at(from)
		var text []byte
		for from++; len(text) < int(record.textLength); from++ {
			text = append(text, r.bytesAt(from)...)
		}
		if record.Put == puts {
			v.Finished(worker, record, string(text[:record.textLength]))
		}
	}
}

// Close ends the session. It reports whether the node finished the stream, and why if it refused to.
func (s *Session) Close() (finished bool, refusal error) {
	s.conn.Close()
	<-s.Ended
	finished = s.shared.finished.Load()
	s.shared.unmap()
	if len(s.refusal) > 0 {
		refusal = errors.New(string(s.refusal))
	}
	return finished, refusal
}
