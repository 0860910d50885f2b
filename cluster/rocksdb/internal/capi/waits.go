package capi

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"os"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// After an error, RocksDB sleeps for 1 s, and waits 5 s between attempts to recover. No option changes that, and it would
// cost a search hundreds of cases each time. So the library's two calls that wait are given stand-ins that return
// sooner. POSIX allows that of both: a sleep may be interrupted, and a condition may wake for no reason.

// The stand-ins are in assembly, since a thread of the library cannot call Go while a node runs inside an init function.
// These are their addresses, and those of the C functions that they call.
var shortSleepAt, shortTimedWaitAt, usleepAt, timedWaitAt, clockGettimeAt uintptr

// CanShortenWaits says that there are stand-ins for this processor.
const CanShortenWaits = runtime.GOARCH == "amd64"

// errKeepsWaits is the error for a library that calls others through no table, as one built with -fno-plt does.
var errKeepsWaits = errors.New("its waits cannot be reached")

// redirectWaits puts the stand-ins in the table through which the library calls other libraries.
func redirectWaits(path string, handle uintptr) error {
	file, err := elf.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	symbols, err := file.DynamicSymbols()
	if err != nil {
		return err
	}
	for name, at := range map[string]*uintptr{"usleep": &usleepAt, "pthread_cond_timedwait": &timedWaitAt, "clock_gettime": &clockGettimeAt} {
		if *at, err = purego.Dlsym(purego.RTLD_DEFAULT, name); err != nil {
			return err
		}
	}
	const landmark = "rocksdb_free"
	base, err := purego.Dlsym(handle, landmark)
	if err != nil {
		return err
	}
	// standIns has their addresses by the number of the symbol that they replace, which counts from 1.
	standIns := map[uint32]uintptr{}
	for i, symbol := range symbols {
		switch symbol.Name {
		case landmark:
			base -= uintptr(symbol.Value)
		case "usleep":
			standIns[uint32(i+1)] = shortSleepAt
		case "pthread_cond_timedwait":
			standIns[uint32(i+1)] = shortTimedWaitAt
		}
	}
	table := file.Section(".rela.plt")
	if table == nil {
		return errKeepsWaits
	}
	slots := make([]elf.Rela64, table.Size/uint64(binary.Size(elf.Rela64{})))
	err = binary.Read(table.Open(), file.ByteOrder, slots)
	for _, slot := range slots {
		if standIn := standIns[elf.R_SYM64(slot.Info)]; standIn != 0 && err == nil {
			err = overwrite(base+uintptr(slot.Off), standIn)
			delete(standIns, elf.R_SYM64(slot.Info))
		}
	}
	if err == nil && len(standIns) > 0 {
		return errKeepsWaits
	}
	return err
}

// overwrite changes a word that the loader may have made read-only.
func overwrite(at, word uintptr) error {
	page := at &^ uintptr(os.Getpagesize()-1)
	err := unix.Mprotect(unsafe.Slice(*(**byte)(unsafe.Pointer(&page)), os.Getpagesize()), unix.PROT_READ|unix.PROT_WRITE)
	if err == nil {
		**(**uintptr)(unsafe.Pointer(&at)) = word
	}
	return err
}
