package capi

import "github.com/ebitengine/purego"

// Objects are the fields of DBOptions that an application fills in code, since no option string can. 1 gives a field an object.
// None may call back into Go: a node runs during the program's initialization, when Go takes no call from the library's threads.
var Objects = Struct{"DBOptions", "options", []string{FileManager + "=1", BufferManager + "=1"}}

// The fields of Objects.
const (
	FileManager   = "sst_file_manager"
	BufferManager = "write_buffer_manager"
)

// These settings make the objects act on a small database.
const (
	// DeleteRate, in bytes a second, has obsolete files wait as trash for a while.
	DeleteRate = 1 << 20
	// WriteBuffers is the budget of all memtables, which is charged to a cache of ChargedCache bytes.
	WriteBuffers = 1 << 20
	ChargedCache = 8 << 20
)

type (
	fileManagerCalls struct {
		NewEnv     func() ptr       `c:"create_default_env"`
		DestroyEnv func(ptr)        `c:"env_destroy"`
		New        func(ptr) ptr    `c:"sst_file_manager_create"`
		SetRate    func(ptr, int64) `c:"sst_file_manager_set_delete_rate_bytes_per_second"`
		Destroy    func(ptr)        `c:"sst_file_manager_destroy"`
	}
	bufferManagerCalls struct {
		New     func(int, ptr, bool) ptr `c:"write_buffer_manager_create_with_cache"`
		Destroy func(ptr)                `c:"write_buffer_manager_destroy"`
	}
)

// bindObjects notes a field as missing if the library cannot make its object.
func (l *Library) bindObjects(handle uintptr) {
	for field, call := range map[string]string{FileManager: bind(handle, &l.fileManager), BufferManager: bind(handle, &l.bufferManager)} {
		if call != "" {
			l.Missing[Objects.feature(field)] = call
		}
	}
}

// setObjects fills some fields of a database's options, which keep their own references.
func (l *Library) setObjects(options ptr, fields Fields) {
	set := func(field string, object ptr, destroy func(ptr)) {
		purego.SyscallN(l.setters[Objects.feature(field)], options, object)
		destroy(object)
	}
	if fields.Value(FileManager) != 0 {
		env := l.fileManager.NewEnv()
		defer l.fileManager.DestroyEnv(env)
		manager := l.fileManager.New(env)
		l.fileManager.SetRate(manager, DeleteRate)
		set(FileManager, manager, l.fileManager.Destroy)
	}
	if fields.Value(BufferManager) != 0 {
		cache := l.table.NewCache(ChargedCache)
		defer l.table.DestroyCache(cache)
		set(BufferManager, l.bufferManager.New(WriteBuffers, cache, false), l.bufferManager.Destroy)
	}
}
