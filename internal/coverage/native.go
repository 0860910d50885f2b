package coverage

import "github.com/stalemate-dev/stalemate/internal/machinecode"

// native is the Meter of a native library.
type native struct {
	*Map
	difference Difference
	// functions has the place of each change in the library.
	functions []int
}

// Native returns a meter of a library, with files in an existing folder. other is the library to compare it with, or empty.
func Native(library, other, dir string) (Meter, error) {
	own, err := machinecode.Read(library)
	if err != nil {
		return nil, err
	}
	n := new(native)
	if n.Map, err = New(own, dir); err != nil {
		return nil, err
	}
	if other != "" {
		n.compare(other)
	}
	return n, nil
}

func (n *native) compare(path string) {
	other, err := machinecode.Read(path)
	if err != nil {
		n.difference.Unread = err
		return
	}
	found, aimed := machinecode.Compare(n.Library, other), map[int]bool{}
	d := Difference{Equal: found.Equal, OtherCompiler: found.OtherCompiler}
	for i, c := range found.Changes {
		d.Changes = append(d.Changes, Change{Name: c.Name, Kind: c.Kind.String(), Blocks: len(n.Library.Functions[c.Function].Blocks)})
		n.functions, aimed[c.Function] = append(n.functions, c.Function), d.Counts(i)
	}
	n.difference = d
	n.Watch(aimed)
}

func (n *native) Difference() Difference { return n.difference }

func (n *native) NewProbe() (Probe, error) {
	lane, err := n.NewLane()
	if err != nil {
		return nil, err
	}
	return lane, nil
}

func (n *native) ChangesReached(evenSpoiled bool) (counts []int, _ error) {
	for _, function := range n.functions {
		count, ever := n.Reached(function)
		if evenSpoiled {
			count = ever
		}
		counts = append(counts, count)
	}
	return counts, nil
}
