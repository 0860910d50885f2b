// Package flaw names the ways in which the reference can be broken on purpose.
// Each is tested at one place, under a comment that begins "FLAW".
package flaw

// Flaw is one broken mechanism. The zero value breaks nothing.
type Flaw string

// The flaws.
const (
	NoLease                Flaw = "no-lease"
	LeaseFromReceipt       Flaw = "lease-from-receipt"
	NoReadIndex            Flaw = "no-read-index"
	AliveBeforeFrames      Flaw = "alive-before-frames"
	SnapshotBeforeRegister Flaw = "snapshot-before-register"
	FenceOnDisconnect      Flaw = "fence-on-disconnect"
	NoCompare              Flaw = "no-compare"
	NoDedup                Flaw = "no-dedup"
	NoIncarnation          Flaw = "no-incarnation"
	SplitTxn               Flaw = "split-txn"
	WallClock              Flaw = "wall-clock"
)

// All lists every flaw.
var All = []Flaw{
	NoLease, LeaseFromReceipt, NoReadIndex, AliveBeforeFrames, SnapshotBeforeRegister,
	FenceOnDisconnect, NoCompare, NoDedup, NoIncarnation, SplitTxn, WallClock,
}
