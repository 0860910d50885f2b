// Package coverage measures which blocks of a build run, with no rebuild and no privileges. Meter is
// what the other packages know of that, and Native returns the one for a native library.
//
// A Map is a file with a copy of the library's code, in which each block starts with a breakpoint. Each
// process that calls Arm maps that file over its own code. The first to reach a block puts the real byte back,
// for all of them. So a block costs one trap in a whole search, a new process costs a few system calls, and the
// file is the record of what ran, however a process ends. Traps are also noted in the Lane of the process's
// cluster, which tells what one case reached.
package coverage

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/internal/machinecode"
)

const (
	// codeFile has the armed code, and then as many bytes again: the real byte of each block, and a breakpoint elsewhere.
	codeFile = "code"
	// aimedCases is how many cases are told that they reached a block of a function that is aimed at.
	aimedCases = 8
)

// Map is the coverage of one library by any number of processes. It is safe for concurrent use.
type Map struct {
	Library *machinecode.Library
	dir     string
	setup   setup
	code    []byte

	mu sync.Mutex
	// seen has the blocks that some lane has reported.
	seen    map[int32]bool
	watched map[int32]*watchedBlock
}

// watchedBlock is a block of a function that Watch was given.
type watchedBlock struct {
	function int
	aimed    bool
	// sound counts the cases that reached it and were not spoiled. spoiled says that a spoiled one did.
	sound   int
	spoiled bool
	// told counts the cases that were told of it since the last Aim.
	told int
	// atLoad says that it runs as the library is loaded, before any process can be armed.
	atLoad bool
}

// New arms a library's blocks, in files that it makes in an existing folder. The error says why that cannot be done.
func New(library *machinecode.Library, dir string) (*Map, error) {
	if runtime.GOARCH != "amd64" {
		return nil, errUnsupported
	}
	stamp, err := stampOf(library.Path)
	if err != nil {
		return nil, err
	}
	size := (len(library.Text) + os.Getpagesize() - 1) &^ (os.Getpagesize() - 1)
	content := bytes.Repeat([]byte{machinecode.Breakpoint}, 2*size)
	copy(content, library.Text)
	for _, f := range library.Functions {
		for _, block := range f.Blocks {
			content[block], content[size+int(block)] = machinecode.Breakpoint, content[block]
		}
	}
	m := &Map{Library: library, dir: dir, seen: map[int32]bool{}, watched: map[int32]*watchedBlock{}}
	m.setup = setup{Library: library.Path, Stamp: stamp, Offset: library.TextOffset, Size: size, Code: filepath.Join(dir, codeFile)}
	if err := os.WriteFile(m.setup.Code, content, 0o600); err != nil {
		return nil, err
	}
	// Nodes will execute the file, so a folder that forbids that is best found now.
	if m.code, err = mapFile(m.setup.Code, 2*size, unix.PROT_EXEC); err != nil {
		return nil, fmt.Errorf("no code may run from %s; set TMPDIR to another folder: %w", dir, err)
	}
	return m, nil
}

// Close frees the map. Its files are left to the owner of its folder.
func (m *Map) Close() error { return unix.Munmap(m.code) }

// Watch readies some functions for Reached. If one maps to true it is aimed at: several cases, and not
// only the first, are told that they reached each of its blocks. Call Watch before any process is armed.
func (m *Map) Watch(functions map[int]bool) {
	for i, aimed := range functions {
		for _, block := range m.Library.Functions[i].Blocks {
			m.watched[block] = &watchedBlock{function: i, aimed: aimed}
		}
	}
	for _, i := range m.Library.Initializers() {
		if first := m.watched[int32(m.Library.Functions[i].Start)]; first != nil {
			first.atLoad = true
		}
	}
}

// Aim has further cases told of the blocks that are aimed at, however many have reached them so far.
func (m *Map) Aim() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for block, w := range m.watched {
		if w.aimed {
			w.told, m.code[block] = 0, machinecode.Breakpoint
		}
	}
}

// Totals is how much of a library has run.
type Totals struct{ Functions, FunctionsReached, Blocks, BlocksReached int }

// Totals counts what any process has reached so far.
func (m *Map) Totals() (t Totals) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, f := range m.Library.Functions {
		before := t.BlocksReached
		for _, block := range f.Blocks {
			if m.code[block] != machinecode.Breakpoint || len(m.watched) > 0 && m.seen[block] {
				t.BlocksReached++
			}
		}
		t.Functions, t.Blocks = t.Functions+1, t.Blocks+len(f.Blocks)
		if t.BlocksReached > before {
			t.FunctionsReached++
		}
	}
	return t
}

// Reached counts the blocks of a watched function that ran in a case that was not spoiled, and those that ran in any case.
func (m *Map) Reached(function int) (sound, all int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, block := range m.Library.Functions[function].Blocks {
		w := m.watched[block]
		if w.sound > 0 || w.atLoad && len(m.seen) > 0 {
			sound, all = sound+1, all+1
		} else if w.spoiled {
			all++
		}
	}
	return sound, all
}
