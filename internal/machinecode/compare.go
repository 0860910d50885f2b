package machinecode

import (
	"bytes"
	"cmp"
	"debug/elf"
	"fmt"
	"slices"
)

// Kind is the sort of a change. The first kinds say most about what a patch does.
type Kind int

const (
	// Code is a new function, or one whose instructions differ.
	Code Kind = iota
	// Template is Code in an instance of a template, which a compiler emits or inlines as it sees fit.
	Template
	// Constants is a function that differs only in numbers and strings, such as line numbers and the offsets of fields.
	Constants
	// Cold is a change in the unlikely paths of a function, which are mostly its cleaning up after an exception.
	Cold
)

func (k Kind) String() string { return [...]string{"code", "template", "constants", "cold"}[k] }

// Change is a function that the other build does not have as it is.
type Change struct {
	// Function is its index in the library.
	Function int
	Name     string
	Kind     Kind
}

// Difference is how a build differs from another.
type Difference struct {
	// Equal says that the two have the same code and the same data.
	Equal bool
	// OtherCompiler says that the two come from different compilers, which would make any function differ.
	// There are then no Changes.
	OtherCompiler bool
	// Changes are in the order of their kinds, and then of their names.
	Changes []Change
}

// A library names each compiler that made any part of it, such as the C runtime's start-up code.
// So other names mean another compiler only if the code of more than this share of its functions differs.
const otherCompilerShare = 0.2

// Compare finds the functions of a build that an older one does not have. A function with an exported
// name is compared with its namesake. Any other is unchanged only if the older build has one with its code.
func Compare(build, older *Library) (d Difference) {
	if d.Equal = slices.EqualFunc(build.loaded(), older.loaded(), bytes.Equal); d.Equal {
		return d
	}
	ours, theirs := build.digests(), older.digests()
	pairs := pair(ours, theirs)
	names, inCode := build.names(ours), 0
	for i, f := range build.Functions {
		sameCode := pairs.sameCode(i)
		if sameCode && ours[i].constants == theirs[pairs.partner[i]].constants {
			continue
		}
		name, template := names(i)
		change := Change{Function: i, Name: name}
		switch {
		case f.cold:
			change.Kind = Cold
		case sameCode:
			change.Kind = Constants
		case template:
			change.Kind = Template
		}
		if !sameCode {
			inCode++
		}
		d.Changes = append(d.Changes, change)
	}
	if float64(inCode) > otherCompilerShare*float64(len(ours)) && !slices.Equal(build.compilers(), older.compilers()) {
		return Difference{OtherCompiler: true}
	}
	slices.SortStableFunc(d.Changes, func(a, b Change) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	return d
}

// loaded returns the sections that a process gets, but for notes such as the build's id.
func (l *Library) loaded() (sections [][]byte) {
	for _, s := range l.file.Sections {
		if s.Flags&elf.SHF_ALLOC != 0 && s.Type != elf.SHT_NOTE && s.Type != elf.SHT_NOBITS {
			content, _ := l.at(s.Addr)
			sections = append(sections, content[:min(uint64(len(content)), s.Size)])
		}
	}
	return sections
}

// names returns a function that names a function for the user, and says whether it is an instance of a template.
// One that has no symbol is named by its address, and by a named function that uses it.
func (l *Library) names(digests []digest) func(function int) (name string, template bool) {
	symbols, _ := l.file.Symbols() // a stripped library has none
	local, users := namesByAddress(symbols), map[int]string{}
	for _, d := range digests {
		for _, callee := range d.unnamed {
			users[callee] = cmp.Or(users[callee], d.name)
		}
	}
	return func(i int) (string, bool) {
		address := l.textAddress + uint64(l.Functions[i].Start)
		if symbol := cmp.Or(digests[i].name, local[address]); symbol != "" {
			return readable(symbol)
		}
		if user, _ := readable(users[i]); user != "" {
			return fmt.Sprintf("unnamed %#x, used by %s", address, user), false
		}
		return fmt.Sprintf("unnamed %#x", address), false
	}
}
