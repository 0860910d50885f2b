package capi

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
)

// The C API cannot open a follower, so this calls DB::OpenAsFollower itself.
var openAsFollower = []cxxSymbol{
	{"_ZN7rocksdb2DB14OpenAsFollowerERKNS_7OptionsERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESB_PSt10unique_ptrIS0_St14default_deleteIS0_EE", newStrings},
	{"_ZN7rocksdb2DB14OpenAsFollowerERKNS_7OptionsERKSsS5_PSt10unique_ptrIS0_St14default_deleteIS0_EE", oldStrings},
}

type followerCalls struct {
	cxx           cxxCalls
	open          func(options, own, leader, result ptr) status
	defaultFamily func(ptr) ptr
}

func (f *followerCalls) bind(handle uintptr) (missing string) {
	if f.cxx.bind(handle, &f.open, openAsFollower...) && lookUp(handle, &f.defaultFamily, "rocksdb_get_default_column_family_handle") {
		return ""
	}
	return "DB::OpenAsFollower"
}

func (db *DB) openFollower(options ptr, o Opening) error {
	f := &db.follower
	own, releaseOwn := f.cxx.newString(o.Own)
	defer releaseOwn()
	leader, releaseLeader := f.cxx.newString(o.Data)
	defer releaseLeader()
	// A unique_ptr<DB> and a rocksdb_t are both one pointer to the DB.
	result := f.cxx.calloc(1, int(unsafe.Sizeof(ptr(0))))
	if s := f.open(options, own, leader, ptr(result)); s.Code != 0 {
		f.cxx.free(result)
		return fmt.Errorf("status %d: %s", s.Code, unix.BytePtrToString(s.Message))
	}
	db.db, db.families[family.Default] = ptr(result), f.defaultFamily(ptr(result))
	return nil
}
