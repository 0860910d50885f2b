// Package inside lets a node issue a stream of gets, scans and puts itself, so that an operation on an
// embedded system costs a call and not a round trip.
//
// The harness starts a Session, which sends the node a Spec and some memory to share. The node
// runs Serve. Each of its workers calls a Store, and leaves a Record of each operation in a ring
// of that memory. A record is published before its call is made, and the memory outlives the
// node, so the harness knows of every write that a killed node may have made. A worker whose
// ring is full waits for the harness.
package inside

import (
	"math"
	"net"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/keys"
	"github.com/stalemate-dev/stalemate/internal/pace"
	"github.com/stalemate-dev/stalemate/internal/values"
)

// Spec is all that a node needs to issue a stream.
type Spec struct {
	Schedule pace.Schedule
	// Origin is the harness's clock, as the function Origin gives it.
	Origin int64
	// ClockOffsets are the harness's, as the function ClockOffsets gives them.
	ClockOffsets string
	Seed         uint64
	Keys         keys.Space
	Picker       keys.Picker
	// With both Gets and Puts, each operation gets its key and then puts it.
	Gets, Puts bool
	// LongestScan, unless 0, makes each operation a scan of its key's stem, from that key.
	LongestScan int
	// Operation n puts the value FirstValue+n.
	FirstValue int64
	Shape      values.Shape
	// Options are the system's own. Serve passes them on.
	Options []byte
}

// Host is the harness's side of a node that runs Serve. Its methods may be called concurrently.
type Host interface {
	// Options returns Spec.Options.
	Options() []byte
	// Connect dials the node's listener, and fails while the node is down. The channel is closed
	// once the node's process has ended.
	Connect() (conn *net.UnixConn, ended <-chan struct{}, err error)
	// Qualify adds what only the system knows of a finished operation, such as a read's since.
	Qualify(op *history.Op, view View)
	// NoteFinished says that the node has ended the stream, and that all its workers have returned.
	NoteFinished()
}

// Store is a node's database, as one worker uses it.
type Store interface {
	// Get returns a value that is valid until Release.
	Get(key []byte) (value []byte, found bool, view View, err error)
	Release()
	// Scan shows up to limit keys in order, from a key, while they have a prefix. visit may not keep them.
	Scan(from, prefix []byte, limit int, visit func(key, value []byte)) (View, error)
	// Put is told its call time. If it fails, attempted says whether it may have had an effect.
	Put(key, value []byte, call int64) (attempted bool, err error)
}

// View is how far a node had got when it began a read. Only the system interprets the times.
type View struct{ Opened, Since int64 }

// ClockOffsets says how this process's time namespace moves the kernel's monotonic clock. It is empty
// if the kernel has no such namespaces. The time of day would not do to compare clocks, since a fault may move it.
func ClockOffsets() string {
	text, _ := os.ReadFile("/proc/self/timens_offsets")
	monotonic, _, _ := strings.Cut(string(text), "\n")
	return monotonic
}

// Origin returns what the kernel's monotonic clock read when the clock now read 0. Processes
// on one machine share the kernel's clock, so this lets one of them keep another's time. Of
// several readings it takes the quickest, which is good to well under a microsecond.
func Origin(now func() int64) (origin int64) {
	quickest := int64(math.MaxInt64)
	for range 32 {
		var kernel unix.Timespec
		before := now()
		_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &kernel) // it fails only for an unknown clock
		if took := now() - before; took < quickest {
			quickest, origin = took, kernel.Nano()-before-took/2
		}
	}
	return origin
}
