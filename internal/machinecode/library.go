// Package machinecode reads the functions and blocks of a shared library for x86-64, and finds the
// functions that differ between two builds. It needs neither debug information nor a symbol table.
// Read gives a Library, and Compare a Difference.
package machinecode

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// pageSize is the unit in which x86-64 maps a file.
const pageSize = 4096

// Library is a shared library's code. A place in the code is an index of Text.
type Library struct {
	Path string
	// Text is the pages of the file that hold code, which start at TextOffset in it.
	Text       []byte
	TextOffset int64
	// Functions are in the order of their places, and cover all code but the linker's stubs.
	Functions []Function

	file  *elf.File
	bytes []byte
	// textAddress is that of Text[0].
	textAddress uint64
}

// Function is a run of code that the compiler emitted as one.
type Function struct {
	Start, End int
	// Blocks are the places where its straight runs of instructions begin, in order. A function that cannot be
	// decoded has only its start. Bytes that no unwind entry covers may be data, and have none.
	Blocks []int32
	// cold says that it is the unlikely paths of another function, which the compiler has moved away.
	cold bool
}

// Read reads a library. The error says why its code cannot be measured.
func Read(path string) (*Library, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	l, err := parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	l.Path = path
	return l, nil
}

func parse(content []byte) (l *Library, err error) {
	l = &Library{bytes: content}
	if l.file, err = elf.NewFile(bytes.NewReader(content)); err != nil {
		return nil, fmt.Errorf("it is not a native library: %w", err)
	}
	if l.file.Machine != elf.EM_X86_64 || l.file.Class != elf.ELFCLASS64 {
		return nil, fmt.Errorf("its code is for %s, and only x86-64 can be read", strings.TrimPrefix(l.file.Machine.String(), "EM_"))
	}
	if relocations, _ := l.file.DynValue(elf.DT_TEXTREL); relocations != nil {
		return nil, errors.New("the loader rewrites its code; build it with -fPIC")
	}
	if err := l.findText(); err != nil {
		return nil, err
	}
	unwound, err := l.unwindEntries()
	if err != nil {
		return nil, err
	}
	var d decoder
	for _, s := range l.file.Sections {
		start := l.place(s.Addr)
		if s.Flags&elf.SHF_EXECINSTR != 0 && !isStubs(s) && start >= 0 && s.Size <= uint64(len(l.Text)-start) {
			l.addFunctions(&d, unwound, start, start+int(s.Size))
		}
	}
	if l.Functions == nil {
		return nil, errors.New("it has no section of code")
	}
	slices.SortFunc(l.Functions, func(a, b Function) int { return cmp.Compare(a.Start, b.Start) })
	return l, nil
}

func isStubs(s *elf.Section) bool { return strings.HasPrefix(s.Name, ".plt") }

func (l *Library) findText() error {
	for _, p := range l.file.Progs {
		if p.Type != elf.PT_LOAD || p.Flags&elf.PF_X == 0 {
			continue
		}
		if size := uint64(len(l.bytes)); l.Text != nil || p.Flags&elf.PF_W != 0 || p.Off > size || p.Filesz > size-p.Off {
			return errors.New("its code is not one read-only segment")
		}
		before := p.Off % pageSize
		end := min((p.Off+p.Filesz+pageSize-1)/pageSize*pageSize, uint64(len(l.bytes)))
		l.Text, l.TextOffset, l.textAddress = l.bytes[p.Off-before:end], int64(p.Off-before), p.Vaddr-before
	}
	return nil
}

// place returns the index in Text of an address, or -1.
func (l *Library) place(address uint64) int {
	if address-l.textAddress >= uint64(len(l.Text)) {
		return -1
	}
	return int(address - l.textAddress)
}

// at returns the file's bytes from an address to the end of its segment, and whether the program can write them.
func (l *Library) at(address uint64) (content []byte, writable bool) {
	for _, p := range l.file.Progs {
		if size := uint64(len(l.bytes)); p.Type == elf.PT_LOAD && address-p.Vaddr < p.Filesz && p.Off <= size && p.Filesz <= size-p.Off {
			return l.bytes[p.Off+address-p.Vaddr : p.Off+p.Filesz], p.Flags&elf.PF_W != 0
		}
	}
	return nil, false
}

// unwindEntries reads the bounds of each function, in order, from the table that exceptions are unwound by.
func (l *Library) unwindEntries() (functions []Function, err error) {
	// Every linker writes this version and these encodings, and then a pointer, a count and the table.
	const header, tableStart = "\x01\x1b\x03\x3b", 12
	unreadable := errors.New("it has no table of unwind entries (.eh_frame_hdr) that can be read")
	i := slices.IndexFunc(l.file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_GNU_EH_FRAME })
	if i < 0 {
		return nil, unreadable
	}
	base := l.file.Progs[i].Vaddr
	table, _ := l.at(base)
	if len(table) < tableStart || string(table[:4]) != header || int(binary.LittleEndian.Uint32(table[8:])) > (len(table)-tableStart)/8 {
		return nil, unreadable
	}
	for row := range slices.Chunk(table[tableStart:][:8*binary.LittleEndian.Uint32(table[8:])], 8) {
		// An entry has its length, its parent, its function's address and size, extra data, and then the rules.
		start, address := base+uint64(signed(row[:4])), base+uint64(signed(row[4:]))
		entry, _ := l.at(address)
		if len(entry) < 17 || address+8+uint64(signed(entry[8:12])) != start {
			return nil, unreadable
		}
		f := Function{Start: l.place(start)}
		f.End = f.Start + signed(entry[12:16])
		// A whole function starts with no frame, so only a part of one begins with a rule that defines the frame.
		if rules := 17 + int(entry[16]); rules < min(len(entry), 4+signed(entry[:4])) {
			f.cold = 0x0c <= entry[rules] && entry[rules] <= 0x0f
		}
		functions = append(functions, f)
	}
	return functions, nil
}

// addFunctions adds those of a section, and one for each gap between them that is not padding.
func (l *Library) addFunctions(d *decoder, unwound []Function, start, end int) {
	addGap := func(until int) {
		for start < until {
			in, ok := decode(l.Text[start:until])
			if b := l.Text[start]; b == 0 || b == Breakpoint {
				start++
			} else if ok && in.flow == flowNone {
				start += in.length
			} else {
				l.Functions = append(l.Functions, Function{Start: start, End: until})
				return
			}
		}
	}
	for _, f := range unwound {
		if start <= f.Start && f.Start < f.End && f.End <= end {
			addGap(f.Start)
			f.Blocks = d.blocks(l.Text, f)
			l.Functions, start = append(l.Functions, f), f.End
		}
	}
	addGap(end)
}

// functionAt returns the index of the function that holds a place.
func (l *Library) functionAt(place int) (int, bool) {
	return slices.BinarySearchFunc(l.Functions, place, func(f Function, place int) int {
		if f.Start > place {
			return 1
		} else if f.End <= place {
			return -1
		}
		return 0
	})
}
