package capi

import (
	"slices"
	"unsafe"
)

// This file has what it takes to call the C++ API, where the C API falls short.

// stringABI is one of libstdc++'s two layouts of std::string. Releases were
// built with either, and the symbol of a function that takes a string says which.
type stringABI struct{ construct, destroy string }

var (
	newStrings = stringABI{
		"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEC1EPKcRKS3_",
		"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEED1Ev",
	}
	oldStrings = stringABI{"_ZNSsC1EPKcRKSaIcE", "_ZNSsD1Ev"}
)

// cxxSymbol is a function's symbol under one ABI.
type cxxSymbol struct {
	name string
	abi  stringABI
}

// status is a rocksdb::Status. C++ returns one in the caller's memory; the
// padding makes the C calling convention do the same on every architecture.
type status struct {
	Code    uint8
	Message *byte
	Padding [2]uint64
}

// cxxCalls make the arguments of one C++ function.
type cxxCalls struct {
	construct func(this ptr, text string, allocator ptr)
	destroy   func(ptr)
	calloc    func(count, size int) unsafe.Pointer
	free      func(unsafe.Pointer)
}

// bind sets function to the first of the symbols that the library exports.
func (x *cxxCalls) bind(handle uintptr, function any, symbols ...cxxSymbol) bool {
	return lookUp(handle, &x.calloc, "calloc") && lookUp(handle, &x.free, "rocksdb_free") &&
		slices.ContainsFunc(symbols, func(s cxxSymbol) bool {
			return lookUp(handle, function, s.name) &&
				lookUp(handle, &x.construct, s.abi.construct) && lookUp(handle, &x.destroy, s.abi.destroy)
		})
}

// newString makes a std::string, which lasts until release is called.
func (x *cxxCalls) newString(text string) (s ptr, release func()) {
	const roomForString = 64
	memory := x.calloc(1, roomForString)
	s = ptr(memory)
	x.construct(s, text, s) // the allocator is empty, so any address does
	return s, func() {
		x.destroy(s)
		x.free(memory)
	}
}
