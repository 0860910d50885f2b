// Package family maps keys to column families, and follows the families that a scenario's steps use.
// A key is KEY or FAMILY:KEY, and is stored whole.
package family

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/internal/spell"
)

const (
	// Default is the column family that every database has.
	Default = "default"
	// Stats is where RocksDB keeps its own statistics, with persist_stats_to_disk.
	Stats = "___rocksdb_stats_history___"

	maxFamilies = 64
)

// Of returns the column family that a key lives in.
func Of(key string) string {
	if name, _, found := strings.Cut(key, ":"); found {
		return name
	}
	return Default
}

// CanHold reports whether keys that start with prefix can live in a family.
func CanHold(name, prefix string) bool {
	return name == Of(prefix) || name != Default && strings.HasPrefix(name, prefix)
}

// Family is one column family of a scenario.
type Family struct {
	Name string
	// Used and Exists follow the steps as they are admitted.
	Used, Exists bool
	// Later says that a step makes the family, and Dropped that a step removes it.
	Later, Dropped bool
}

// List is a scenario's column families. Each is there from the start, unless a
// create-family step comes before any other use of it.
type List []*Family

// Mention returns a family, and adds it if it is new.
func (l *List) Mention(name string) (*Family, error) {
	if i := l.index(name); i >= 0 {
		return (*l)[i], nil
	}
	if name == Stats || strings.ContainsAny(name, ":\x00") {
		return nil, fmt.Errorf("%q cannot name a column family; a key is KEY or FAMILY:KEY", name)
	}
	if len(*l) == maxFamilies {
		return nil, fmt.Errorf("too many column families; the limit is %d", maxFamilies)
	}
	*l = append(*l, &Family{Name: name, Exists: true})
	return (*l)[len(*l)-1], nil
}

func (l List) index(name string) int {
	return slices.IndexFunc(l, func(f *Family) bool { return f.Name == name })
}

// Find returns a family that was mentioned. The name must be exact, since a key's letter case matters.
func (l List) Find(name string) (*Family, error) {
	if i := l.index(name); i >= 0 {
		return l[i], nil
	}
	f, err := spell.Find("column family", name, l, func(f *Family) string { return f.Name })
	if err == nil {
		err = fmt.Errorf("unknown column family %q; did you mean %q?", name, f.Name)
	}
	return nil, err
}

// StartsWithEmptyName reports whether the first open makes a family with no name, which later releases refuse.
func (l List) StartsWithEmptyName() bool {
	i := l.index("")
	return i >= 0 && !l[i].Later
}

// Outside returns the prefixes of other families' keys that can fall in a range of the named family.
// Only a range of the default family can hold any.
func (l List) Outside(name string) (prefixes []string) {
	for _, f := range l {
		if name == Default && f.Name != name {
			prefixes = append(prefixes, f.Name+":")
		}
	}
	return prefixes
}
