package machinecode

import (
	"debug/elf"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// linkage is what the loader is told about a library's addresses.
type linkage struct {
	// exported has the name of each exported address, and of each slot that the loader fills by name.
	exported map[uint64]string
	// pointers has, for each slot that the loader fills with an address in the library, that address.
	pointers map[uint64]uint64
}

func (l *Library) linkage() linkage {
	symbols, _ := l.file.DynamicSymbols() // without any, all functions are told apart by their code
	link := linkage{exported: namesByAddress(symbols), pointers: map[uint64]uint64{}}
	const relocationSize = 24
	for _, s := range l.file.Sections {
		if s.Type != elf.SHT_RELA || s.Flags&elf.SHF_ALLOC == 0 { //nolint:misspell // it is ELF's name
			continue
		}
		table, _ := l.at(s.Addr)
		for r := range slices.Chunk(table[:min(uint64(len(table)), s.Size)/relocationSize*relocationSize], relocationSize) {
			slot, info := binary.LittleEndian.Uint64(r), binary.LittleEndian.Uint64(r[8:])
			if n := int(elf.R_SYM64(info)); 0 < n && n <= len(symbols) {
				link.exported[slot] = symbols[n-1].Name
			} else if elf.R_X86_64(elf.R_TYPE64(info)) == elf.R_X86_64_RELATIVE {
				link.pointers[slot] = binary.LittleEndian.Uint64(r[16:])
			}
		}
	}
	return link
}

// namesByAddress takes the least of an address's names, so that every build takes the same.
func namesByAddress(symbols []elf.Symbol) map[uint64]string {
	names := make(map[uint64]string, len(symbols))
	for _, s := range symbols {
		kind := elf.ST_TYPE(s.Info)
		if old := names[s.Value]; s.Section != elf.SHN_UNDEF && (kind == elf.STT_FUNC || kind == elf.STT_OBJECT) && (old == "" || s.Name < old) {
			names[s.Value] = s.Name
		}
	}
	return names
}

// Initializers returns the indexes of the functions that the loader calls as it loads the library.
func (l *Library) Initializers() (functions []int) {
	array := l.file.SectionByType(elf.SHT_INIT_ARRAY)
	if array == nil {
		return nil
	}
	for slot, address := range l.linkage().pointers {
		if slot-array.Addr >= array.Size {
			continue
		}
		if i, found := l.functionAt(l.place(address)); found {
			functions = append(functions, i)
		}
	}
	return functions
}

// compilers lists those that say they made a part of the library.
func (l *Library) compilers() []string {
	var comment []byte
	if s := l.file.Section(".comment"); s != nil {
		comment, _ = s.Data() // then it names none
	}
	names := slices.DeleteFunc(strings.Split(string(comment), "\x00"), func(text string) bool {
		return !strings.HasPrefix(text, "GCC") && !strings.Contains(text, "clang") && !strings.HasPrefix(text, "rustc")
	})
	slices.Sort(names)
	return names
}

// readable demangles a name, without its parameters, and says whether it is that of an instance of a template.
func readable(symbol string) (name string, template bool) {
	name = demangle.Filter(symbol, demangle.NoParams)
	return name, name != demangle.Filter(symbol, demangle.NoParams, demangle.NoTemplateParams)
}
