// Package compare says how one side stands against another: a build against its
// base, a release against the last, or one configuration against others. It sees
// only the checker's results, and runs nothing by itself. docs/gating.md and
// docs/comparing.md give its rules.
//
// It has three parts. TakeTurns is the loop that repeats sides. Findings is the
// test of what went wrong on two sides and of how much; it gives an Outcome,
// which lists Differences. Timings is the test of speed and size; it gives a Table,
// with a Row for each figure. An Outcome and a Table each tell the loop whether
// another round could change them.
package compare

// Change is how the side under test stands against the other side.
type Change string

// The changes. The empty one says that the sides were not, or could not be, told apart.
const (
	Worse  Change = "worse"
	Better Change = "better"
	Same   Change = "same"
	// Undecided is a search's word for a failure that only the side under test had, but too seldom to rule out chance.
	Undecided Change = "undecided"
)

// falseAlarm is the chance, at most, that sides which are alike pass a test for a difference.
const falseAlarm = 0.01
