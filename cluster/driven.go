package cluster

import "context"

// Declared is a System that a system file describes.
type Declared interface {
	// Declaration is the file's text.
	Declaration() string
}

// Driven is a Cluster whose operations pass through drivers, which are programs
// of the user's. If one misbehaves, nothing in the history is evidence.
type Driven interface {
	// Trusted ends when a driver misbehaves.
	Trusted() context.Context
	// SettleDrivers is called after the last operation, and may end the nodes. It
	// returns how a driver has misbehaved, if any has.
	SettleDrivers(ctx context.Context) error
}

// Examiner is a Cluster that can try each of its verbs and probes, for "stalemate doctor".
type Examiner interface {
	// Examine is called in place of any steps.
	Examine(ctx context.Context) []Diagnosis
}
