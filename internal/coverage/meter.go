package coverage

// Meter measures which of a build's code runs, in any number of clusters. It is safe for concurrent use.
type Meter interface {
	// Difference says how the build differs from the one that it was compared with, if it was.
	Difference() Difference
	// NewProbe returns one for a cluster that is about to start.
	NewProbe() (Probe, error)
	// Aim has further cases told of the counted changes that they reach.
	Aim()
	// Totals counts what has run so far. It is zero for a meter that sees only the changes.
	Totals() Totals
	// ChangesReached counts, for each change, its blocks that ran in a case that was not spoiled, or with evenSpoiled in any case.
	ChangesReached(evenSpoiled bool) ([]int, error)
	Close() error
}

// Probe tells what the processes of one cluster reach. Only Spoil may be called concurrently.
type Probe interface {
	// Variables are for the environment of the measured processes, as NAME=VALUE.
	Variables() []string
	// Folder is one that they must be able to write in.
	Folder() string
	// Spoil says that what has run since the last Take shows nothing good of the code: a process crashed, or the case was not finished.
	Spoil()
	// Take returns what was reached since the last call. A spoiled case is credited with no change.
	Take() Reach
	// Close is for when the processes have ended. What they reached since the last Take belongs to no case.
	Close() error
}

// Difference is how a build differs from another.
type Difference struct {
	// Unread, unless nil, is why the other build could not be read.
	Unread error
	// Equal says that the two have the same code and data, and OtherCompiler that they cannot be compared.
	Equal, OtherCompiler bool
	// Changes are in the order of their kinds.
	Changes []Change
	// Classes are those that differ, in a language that has them. Roles are those whose nodes load any, and Unchanged the others.
	Classes, Roles, Unchanged []string
}

// Change is a function that the other build does not have as it is.
type Change struct {
	Name, Kind string
	Blocks     int
}

// Counts reports whether a gate is judged by change i. Those of the first kind that there is any
// of count, so that a patch of nothing but a template or a constant must still run.
func (d Difference) Counts(i int) bool { return d.Changes[i].Kind == d.Changes[0].Kind }
