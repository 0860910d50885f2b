package wire

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Direct is a connection for one call at a time. The caller itself writes and reads, and the node
// serves it from a thread that waits in the kernel. No goroutine is woken, which halves the cost of a call.
type Direct struct {
	conn net.Conn
	// inUse is held from the start of a call until it ends, which may be long after its caller gave up.
	inUse            sync.Mutex
	unsent, received []byte
}

// NewDirect takes over a connection to ServeDirect.
func NewDirect(conn net.Conn) *Direct { return &Direct{conn: conn} }

// Close ends the connection, and with it the call that waits.
func (d *Direct) Close() { d.conn.Close() }

// TryCall is Client.Call, unless another call has the connection.
func (d *Direct) TryCall(ctx context.Context, request, reply Message, over func()) (made bool, err error) {
	if !d.inUse.TryLock() {
		return false, nil
	}
	d.unsent, d.received = appendFrame(nil, 0, request), d.received[:0]
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(interrupted)
		_ = d.conn.SetDeadline(time.Now()) // it fails only if the connection has ended
	})
	err = d.exchange()
	if !stop() {
		<-interrupted
		_ = d.conn.SetDeadline(time.Time{})
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		go func() {
			defer d.inUse.Unlock()
			_ = d.exchange() // nobody waits for the answer, only for the end
			over()
		}()
		return true, context.Cause(ctx)
	}
	defer d.inUse.Unlock()
	over()
	if err != nil {
		return true, err
	}
	return true, Decode(d.received[headerSize:], reply)
}

// exchange sends the request and receives the reply, or what an earlier try has left of them.
func (d *Direct) exchange() error {
	if len(d.unsent) > 0 {
		n, err := d.conn.Write(d.unsent)
		d.unsent = d.unsent[n:]
		if err != nil {
			return err
		}
	}
	for len(d.received) < headerSize || uint64(len(d.received)-headerSize) < binary.LittleEndian.Uint64(d.received[8:]) {
		d.received = slices.Grow(d.received, 4096)
		n, err := d.conn.Read(d.received[len(d.received):cap(d.received)])
		d.received = d.received[:len(d.received)+n]
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
	}
	return nil
}

// ServeDirect answers the calls on a connection one by one, until the connection ends.
func ServeDirect(conn *net.UnixConn, answer func(request []byte) Message) error {
	blocking, err := blockingCopy(conn)
	conn.Close()
	if err != nil {
		return err
	}
	defer blocking.Close()
	var frame []byte
	return readFrames(blocking, func(_ uint64, request []byte) {
		frame = appendFrame(frame[:0], 0, answer(request))
		_, _ = blocking.Write(frame) // If it fails, the client has gone.
	})
}

// blockingCopy returns the connection as a file that Go's poller does not know.
func blockingCopy(conn *net.UnixConn) (file *os.File, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	copied := 0
	failure := raw.Control(func(fd uintptr) { copied, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if err = errors.Join(failure, err); err == nil {
		err = unix.SetNonblock(copied, false)
	}
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(copied), "socket"), nil
}
