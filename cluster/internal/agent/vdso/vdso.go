// Package vdso moves the wall clock of one process.
//
// Programs in any language read the time by calling the vDSO, a small library that the kernel maps
// into each of them. Install writes a stub into the unused end of a process's vDSO, and has the
// library's three clocks jump to it. The kernel copies the pages as they are written, so only that
// process and those that it forks see the change. Update changes the Shift that the stub adds.
package vdso

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Shift is what the stub does to a reading of the wall clock.
type Shift struct {
	Offset time.Duration
	// Report has the stub show each reading to a seccomp filter, as Mark describes.
	Report bool
}

func (s Shift) bytes() []byte {
	data := binary.LittleEndian.AppendUint64(nil, uint64(s.Offset))
	data, _ = binary.Append(data, binary.LittleEndian, [shiftSize - 8]bool{s.Report}) // it fails only for a type of no fixed size
	return data
}

// errNoVDSO is also the error for a process that has ended.
var errNoVDSO = errors.New("the process has no vDSO")

// mapping is the vDSO of one process. Its methods take positions from the vDSO's start.
type mapping struct {
	memory      *os.File
	start, size int64
}

func locate(pid int) (m mapping, err error) {
	maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ESRCH) {
		return m, err
	}
	for line := range strings.Lines(string(maps)) {
		if strings.HasSuffix(line, " [vdso]\n") {
			var end int64
			_, err := fmt.Sscanf(line, "%x-%x", &m.start, &end)
			m.size = end - m.start
			return m, err
		}
	}
	return m, errNoVDSO
}

func open(pid int) (m mapping, err error) {
	if m, err = locate(pid); err != nil {
		return m, err
	}
	if m.memory, err = os.OpenFile(fmt.Sprintf("/proc/%d/mem", pid), os.O_RDWR, 0); err != nil {
		if _, since := locate(pid); errors.Is(since, errNoVDSO) {
			return m, since
		}
	}
	return m, err
}

// read returns less, or nothing, if the process has ended or has become another program.
func (m mapping) read(at, length int64) []byte {
	data := make([]byte, length)
	n, _ := m.memory.ReadAt(data, m.start+at)
	return data[:n]
}

func (m mapping) write(at int64, data []byte) error {
	_, err := m.memory.WriteAt(data, m.start+at)
	return err
}

// shiftAt is where the Shift is, with the stub after it. It is aligned, so that no reading sees half of an offset.
func (m mapping) shiftAt() int64 { return (m.size - shiftSize - int64(len(stub))) &^ (shiftSize - 1) }

func (m mapping) hasStub() bool {
	return string(m.read(m.shiftAt()+shiftSize, int64(len(stub)))) == stub
}

// jumps has the instruction to write at the start of each clock, by its position. All
// 64-bit processes have the same vDSO, so it is worked out from this process's own.
var jumps = sync.OnceValues(func() (map[int64][]byte, error) {
	if runtime.GOARCH != "amd64" {
		return nil, errors.New("that takes x86-64")
	}
	m, err := open(os.Getpid())
	if err != nil {
		return nil, err
	}
	defer m.memory.Close()
	library, err := elf.NewFile(bytes.NewReader(m.read(0, m.size)))
	if err != nil {
		return nil, fmt.Errorf("reading the vDSO: %w", err)
	}
	if slices.ContainsFunc(library.Progs, func(p *elf.Prog) bool { return int64(p.Off+p.Filesz) > m.shiftAt() }) {
		return nil, errors.New("this kernel's vDSO has no room to spare")
	}
	// This changes no byte. It shows whether the kernel lets code be written at all.
	if err := m.write(m.size-1, m.read(m.size-1, 1)); err != nil {
		return nil, fmt.Errorf("this kernel forbids writing to a vDSO; see proc_mem.force_override: %w", err)
	}
	symbols, err := library.DynamicSymbols()
	all := map[int64][]byte{}
	for _, s := range symbols {
		if entry, isClock := entries[s.Name]; isClock && s.Size >= jumpSize {
			from := int64(s.Value)
			all[from] = binary.LittleEndian.AppendUint32([]byte{jump}, uint32(m.shiftAt()+shiftSize+entry-from-jumpSize))
		}
	}
	if len(all) != len(entries) {
		return nil, errors.Join(errors.New("this kernel's vDSO lacks one of the usual clocks"), err)
	}
	return all, nil
})

// Probe returns nil if clocks can be moved on this machine, and otherwise says why not.
func Probe() error {
	_, err := jumps()
	return err
}

// Install gives a process the stub, unless it has it already. None of its threads may be inside the vDSO.
// alive is asked once its memory is open, since by then its id may be another process's.
func Install(pid int, shift Shift, alive func() bool) error {
	all, err := jumps()
	if err != nil {
		return err
	}
	m, err := open(pid)
	if err != nil {
		return err
	}
	defer m.memory.Close()
	if m.hasStub() || !alive() {
		return nil
	}
	err = m.write(m.shiftAt(), append(shift.bytes(), stub...))
	for at, instruction := range all {
		if err == nil {
			err = m.write(at, instruction)
		}
	}
	return err
}

// Update gives a running process another shift, and reports whether that changed
// anything. It leaves alone a process that has no stub, or has ended.
func Update(pid int, shift Shift) (changed bool, err error) {
	m, err := open(pid)
	if errors.Is(err, errNoVDSO) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer m.memory.Close()
	if !m.hasStub() || bytes.Equal(m.read(m.shiftAt(), shiftSize), shift.bytes()) {
		return false, nil
	}
	if err := m.write(m.shiftAt(), shift.bytes()); err != nil && m.hasStub() {
		return false, err
	}
	return true, nil
}
