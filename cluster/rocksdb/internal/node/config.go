package node

import (
	"path/filepath"
	"slices"
	"strconv"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
)

// Config says how to open the database.
type Config struct {
	capi.Opening
	// Create makes a new database with Opening.Families, less those that come
	// Later. Otherwise the families are those on disk, and Opening.Families
	// only supplies their options.
	Create bool
	Later  []string
	// Scratch is a folder, made when needed, for checkpoints, backups and files to ingest.
	Scratch string
}

// ScratchName returns a path that belongs to one operation.
func (c Config) ScratchName(id int64) string {
	return filepath.Join(c.Scratch, strconv.FormatInt(id, 10))
}

// With returns the config with further options, for some families or with none for the whole database.
func (c Config) With(options capi.Options, families []string) Config {
	if len(families) == 0 {
		c.Options = slices.Concat(c.Options, options)
	}
	c.Families = slices.Clone(c.Families)
	for i, f := range c.Families {
		if len(families) == 0 || slices.Contains(families, f.Name) {
			c.Families[i].Options = slices.Concat(f.Options, options)
		}
	}
	return c
}

// Family returns the options of a column family.
func (c Config) Family(name string) capi.Family {
	for _, f := range c.Families {
		if f.Name == name {
			return f
		}
	}
	return capi.Family{Name: name}
}
