package pace

import "time"

const (
	// mostLead keeps a schedule's shape on a machine that wakes its threads very late.
	mostLead = int64(200 * time.Microsecond)
	leadStep = int64(200 * time.Nanosecond)
	// readyTime is what a worker needs from waking to its call, with cold caches.
	readyTime = int64(5 * time.Microsecond)
)

// lead is how long before an operation is due its worker asks to be woken. A thread wakes tens of
// microseconds late, which would be most of the latency of an embedded store. Spinning would
// avoid that too, but would add to the CPU time of the node that is being measured.
type lead int64

// note moves the lead towards where four wakings in five are in time.
func (l *lead) note(lateness int64) {
	if lateness > -readyTime {
		*l = lead(min(mostLead, int64(*l)+4*leadStep))
	} else {
		*l = lead(max(0, int64(*l)-leadStep))
	}
}
