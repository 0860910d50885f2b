package rocksdb

import (
	"path"
	"strings"
)

// harm is what the loss or corruption of one file can explain.
type harm int

const (
	// blocksOpens is for files that hold no data and do not lead to any, such as
	// IDENTITY, LOCK and OPTIONS. An open may fail while one is damaged.
	blocksOpens harm = iota
	// blocksCatchUps is for CURRENT, which every open and catch-up reads anew.
	// They may fail or miss writes, but only while it is damaged.
	blocksCatchUps
	// losesData is for tables, WALs and MANIFESTs. A node that skipped one does
	// not come back to it, so the harm lasts until the node reopens.
	losesData
)

// harmOf classifies a file of the data folder. An unnamed file could be any.
func harmOf(file string) harm {
	name := path.Base(file)
	switch ext := path.Ext(name); {
	case file == "", ext == ".sst", ext == ".log", ext == ".blob", strings.HasPrefix(name, "MANIFEST-"):
		return losesData
	case name == "CURRENT":
		return blocksCatchUps
	}
	return blocksOpens
}

// damage follows the faults of one harm that reach one node.
type damage struct {
	inForce int
	// repaired is when the last of them ended.
	repaired int64
}

// since reports whether any of the faults has been in force since a time.
func (d damage) since(t int64) bool { return d.inForce > 0 || t < d.repaired }
