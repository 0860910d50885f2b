package cluster

import (
	"time"

	"github.com/stalemate-dev/stalemate/history"
)

// Exporter is a Plan that can write a run as a program for the system's own maintainers.
type Exporter interface {
	// Export is called on a plan that has run. The program needs nothing but the system. It
	// exits 1 if a step fails its test, 0 if none does, and 2 if it cannot get that far. An
	// error says why these steps cannot be exported.
	Export(t Transcript) (Program, error)
}

// Program is the source of an exported program.
type Program struct {
	// Extension is such as ".cc", and Language is its name in Markdown, such as "cpp".
	Extension, Language, Text string
}

// Transcript is what a run did, one step at a time. It ends with the step that went wrong, if one did.
type Transcript struct {
	// Heading has the lines of the program's opening comment.
	Heading []string
	Steps   []TakenStep
	// Fails says that the last step shows a bug. Otherwise the run held.
	Fails bool
	// Crashes says that the bug is a crash, which a program may get past by luck.
	Crashes bool
}

// TakenStep is an operation, a fault, the undoing of one, or an "open" of a node.
type TakenStep struct {
	// Request is what was asked. Its values are not padded: Size is their real length. A
	// fault's Args have no parameters among them. A load comes as a batch of all its keys.
	Request
	// Line is what the history says of the step, and Parts are its further effects.
	Line  history.Op
	Parts []history.Op
	// Sleep comes before the step.
	Sleep time.Duration

	// The rest is the step's test. Most steps have none.

	// Reads are those of Line and Parts whose answers the program must compare.
	Reads []ExpectedRead
	// Must, unless empty, is the outcome that the step must have.
	Must history.Outcome
	// Within, unless 0, says that the node must neither die in the step nor take that long.
	Within time.Duration
}

// ExpectedRead is a get or scan of a history, with the answers that the checks accept in its place.
type ExpectedRead struct {
	Seen history.Op
	// Allowed is never empty, and has the latest state first. One whose outcome is Fail stands for any error.
	Allowed []history.Op
}
