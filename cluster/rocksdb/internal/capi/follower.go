package capi

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The C API cannot open a follower, so this calls DB::OpenAsFollower itself.
// Its symbol depends on which of libstdc++'s string ABIs the release was built with.
var followerABIs = []struct{ open, newString, destroyString string }{
	{
		"_ZN7rocksdb2DB14OpenAsFollowerERKNS_7OptionsERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESB_PSt10unique_ptrIS0_St14default_deleteIS0_EE",
		"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEC1EPKcRKS3_",
		"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEED1Ev",
	},
	{
		"_ZN7rocksdb2DB14OpenAsFollowerERKNS_7OptionsERKSsS5_PSt10unique_ptrIS0_St14default_deleteIS0_EE",
		"_ZNSsC1EPKcRKSaIcE",
		"_ZNSsD1Ev",
	},
}

// status is a rocksdb::Status. C++ returns one in the caller's memory; the
// padding makes the C calling convention do the same on every architecture.
type status struct {
	Code    uint8
	Message *byte
	Padding [2]uint64
}

type followerCalls struct {
	open          func(options, own, leader, result ptr) status
	newString     func(this ptr, text string, allocator ptr)
	destroyString func(ptr)
	calloc        func(count, size int) ptr
	free          func(ptr)
	defaultFamily func(ptr) ptr
}

func (f *followerCalls) bind(handle uintptr) (missing string) {
	for _, abi := range followerABIs {
		if lookUp(handle, &f.open, abi.open) && lookUp(handle, &f.newString, abi.newString) &&
			lookUp(handle, &f.destroyString, abi.destroyString) &&
			lookUp(handle, &f.calloc, "calloc") && lookUp(handle, &f.free, "rocksdb_free") &&
			lookUp(handle, &f.defaultFamily, "rocksdb_get_default_column_family_handle") {
			return ""
		}
	}
	return "DB::OpenAsFollower"
}

func (db *DB) openFollower(options ptr, o Opening) error {
	f := &db.follower
	const roomForString = 64
	var paths [2]ptr
	for i, path := range []string{o.Own, o.Data} {
		paths[i] = f.calloc(1, roomForString)
		defer f.free(paths[i])
		f.newString(paths[i], path, paths[i]) // the allocator is empty, so any address does
		defer f.destroyString(paths[i])
	}
	// A unique_ptr<DB> and a rocksdb_t are both one pointer to the DB.
	result := f.calloc(1, int(unsafe.Sizeof(ptr(0))))
	if s := f.open(options, paths[0], paths[1], result); s.Code != 0 {
		f.free(result)
		return fmt.Errorf("status %d: %s", s.Code, unix.BytePtrToString(s.Message))
	}
	db.db, db.families[DefaultFamily] = result, f.defaultFamily(result)
	return nil
}
