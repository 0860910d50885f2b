package inside

import (
	"math"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// streamSlots is how many records a stream's rings hold between them, in 4 MiB.
	streamSlots = 1 << 16
	// slotSize is a cache line.
	slotSize = int(unsafe.Sizeof(Record{}))
	// maxText is how much of an error or of a damaged value a record keeps.
	maxText = 6 * slotSize
	// maxListing is the room for what a scan found.
	maxListing = math.MaxUint16
)

// operationSlots is the most that one operation fills: a scan, or a get and a put, each with its text.
func (s *Spec) operationSlots() int {
	if s.LongestScan > 0 {
		return 2 + maxListing/slotSize
	}
	return 2 * (1 + maxText/slotSize)
}

// NotDue is the Due of an operation that no schedule made due.
const NotDue = -1

// Result is how an operation ended.
type Result uint8

// The results. A record of Damaged, or of any after it, has a text.
const (
	// Done is a put that succeeded, or a get that found the value Value.
	Done Result = iota
	Absent
	// Damaged is a get that found something which no client wrote.
	Damaged
	// Failed certainly had no effect, and Unknown may have had one.
	Failed
	Unknown
	// Listed is a scan that succeeded. Items reads its text.
	Listed
)

// Record is one get, scan or put. The fields up to Put are set before the call is made, as is
// the Value of a put. Times are on the harness's clock.
type Record struct {
	Due, Call int64
	// N is the operation's place in its stream, and Key the number of its key.
	N, Key int32
	// Size is the length of a put's value, or a scan's limit.
	Size int32
	Put  bool

	Result Result
	// textLength counts the bytes of text, which fill the slots after the record.
	textLength    uint16
	Return, Value int64
	View          View
}

// control is what the harness tells all of a stream's workers, apart from finished.
type control struct {
	// stopped is as in pace.Clock, and lost is how long the harness has been suspended.
	stopped, lost atomic.Int64
	// inserted is as in keys.Picker.Pick.
	inserted atomic.Int64
	// heldUntil is a time on the harness's clock before which no call may begin.
	heldUntil atomic.Int64
	// abandoned forbids any further call.
	abandoned atomic.Bool
	// finished says that every worker has returned.
	finished atomic.Bool
}

// ring passes records from one worker to the harness. Positions count slots from the first ever.
type ring struct {
	// progress is twice the position after the last finished record, plus one while the record
	// at that position is in flight.
	progress *atomic.Int64
	// freed is the position up to which the harness has finished reading.
	freed *atomic.Int64
	slots []Record
}

func (r *ring) at(position int64) *Record { return &r.slots[position&int64(len(r.slots)-1)] }

// bytesAt is at, for a slot that holds text.
func (r *ring) bytesAt(position int64) []byte {
	return (*[slotSize]byte)(unsafe.Pointer(r.at(position)))[:]
}

// memory is what the harness and a node share for one stream. It is all slots: one for the
// control, and then for each ring one for each of its counters, and those of its records.
type memory struct {
	*control
	rings  []ring
	mapped []byte
}

// ringSlots returns a power of two.
func (s *Spec) ringSlots() int {
	slots := streamSlots
	for slots > 4*s.operationSlots() && slots*s.Schedule.Workers > streamSlots {
		slots /= 2
	}
	return slots
}

func (s *Spec) memorySize() int { return slotSize * (1 + s.Schedule.Workers*(2+s.ringSlots())) }

// mapMemory takes the page faults at once, so that they delay no operation.
func (s *Spec) mapMemory(fd int) (*memory, error) {
	mapped, err := unix.Mmap(fd, 0, s.memorySize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_POPULATE)
	if err != nil {
		return nil, err
	}
	all := unsafe.Slice((*Record)(unsafe.Pointer(&mapped[0])), len(mapped)/slotSize)
	m, each := &memory{control: (*control)(unsafe.Pointer(&all[0])), mapped: mapped}, 2+s.ringSlots()
	for own := all[1:]; len(own) > 0; own = own[each:] {
		m.rings = append(m.rings, ring{
			progress: (*atomic.Int64)(unsafe.Pointer(&own[0])), freed: (*atomic.Int64)(unsafe.Pointer(&own[1])), slots: own[2:each],
		})
	}
	return m, nil
}

func (m *memory) unmap() { _ = unix.Munmap(m.mapped) }
