package history

import "regexp"

// ReadBack is the mark that ends an audit. It spans the audit, and its Counters are those below.
const ReadBack Kind = "read-back"

// The counters of a ReadBack line.
const (
	// KeysWritten counts the keys that were written or loaded before the audit.
	KeysWritten = "keys"
	// KeysRead counts those that were read back.
	KeysRead = "read"
	// KeysPlanned is there only if the keys were too many to read, and counts those in the sample.
	KeysPlanned = "sample"
	// Unanswered counts the reads whose last attempt failed.
	Unanswered = "unanswered"
)

// TimedOut is the error of an operation that the harness stopped waiting for.
const TimedOut = "timed out"

var saysTimeout = regexp.MustCompile(`(?i)timed?[ -]?out|deadline exceeded`)

// IsTimeout reports whether an operation was given up for lack of an answer, by the harness or by a driver.
func IsTimeout(outcome Outcome, errorText string) bool {
	return outcome == Unknown && saysTimeout.MatchString(errorText)
}

// Excuse names a reason for a failure that only the harness or the system can know. That a
// fault was in force is not among them, since the history shows it.
type Excuse string

// The excuses.
const (
	// ByScenario says that the step has expect=any.
	ByScenario Excuse = "scenario-allows"
	// BySystem says that the system promises no outcome here, as when a race is lost.
	BySystem Excuse = "not-promised"
	// ByFollower says that the node refused an operation which only a leader takes. It counts only while another node leads.
	ByFollower Excuse = "follower"
	// ByInjectedError says that the node has met an injected error since it last opened.
	ByInjectedError Excuse = "injected-error"
	// ByRecovery says that the audit asked again, since the system was still allowed to be recovering from a fault.
	ByRecovery Excuse = "recovering"
	// ByHarness says that the harness was interrupted, or went on to another node.
	ByHarness Excuse = "harness-gave-up"
)

// Excuse returns the Excuse of operation i.
func (h *History) Excuse(i int) Excuse { return Excuse(h.Text(h.detail(i).excuse)) }

// Error returns the Error of operation i.
func (h *History) Error(i int) string { return h.Text(h.detail(i).err) }

// StepsLen counts the operations that come before the last audit. Without an audit that is all of them.
func (h *History) StepsLen() int {
	length := h.Len()
	for i := h.Len() - 1; i >= 0 && (h.Row(i).Audit() || h.Kind(i).IsMark()); i-- {
		if h.Row(i).Audit() {
			length = i
		}
	}
	return length
}
