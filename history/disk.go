package history

// The marks that tell what a node's agent saw of its disk.
const (
	// PowerLoss is the moment at which a power cut left a node's disk. Its Args are details as
	// NAME=VALUE. An Error says why the agent could not see all that the node did.
	PowerLoss Kind = "power-loss"
	// SideEffect is a span in which the harness may have made a node fail, in the way that Error gives.
	SideEffect Kind = "side-effect"
)

// The details of a PowerLoss.
const (
	// LastWrite is when the node last changed its data folder. It is left out if the node never has.
	LastWrite = "last-write"
	// KeptByExt4 lists the names whose changes the cut undid, though ext4 would have kept them.
	KeptByExt4 = "kept-by-ext4"
	// LostMore is "true" if the cut also lost something that ext4 could have.
	LostMore = "lost-more"
)
