package cluster

import "context"

// Declared is a System that a system file describes.
type Declared interface {
	// Declaration is the file's text.
	Declaration() string
}

// Driven is the Cluster of a Declared system. Its operations may pass through drivers, which are
// programs of the user's. If one misbehaves, nothing in the history is evidence.
type Driven interface {
	// Trusted ends when a driver misbehaves.
	Trusted() context.Context
	// SettleDrivers is called after the last operation, and may end the nodes. It
	// returns how a driver has misbehaved, if any has.
	SettleDrivers(ctx context.Context) error
	// Examine is called in place of any steps, for "stalemate doctor". It tries each verb and probe.
	Examine(ctx context.Context) []Diagnosis
}
