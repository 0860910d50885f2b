package intercept

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"sync"
)

// earlyMemories has the memory of each process that clears PR_SET_DUMPABLE, opened just before it
// did. Only root can open it afterwards, and without it the process could bind no address at all.
type earlyMemories struct{ byProcess sync.Map }

// process returns the id of the caller's process.
func (n *notification) process() string {
	status, _ := os.ReadFile(n.proc("status"))
	_, rest, _ := strings.Cut(string(status), "\nTgid:")
	id, _, _ := strings.Cut(rest, "\n")
	return id
}

func (m *earlyMemories) keep(n *notification) {
	memory, err := os.OpenFile(n.proc("mem"), os.O_RDWR, 0)
	if err != nil {
		return
	}
	if old, found := m.byProcess.Swap(n.process(), memory); found {
		old.(*os.File).Close()
	}
}

// open returns the caller's memory, and a function to call when it is no longer needed.
// A file that was kept for an earlier process with the same id reads as empty.
func (m *earlyMemories) open(n *notification) (memory *os.File, done func(), err error) {
	memory, err = os.OpenFile(n.proc("mem"), os.O_RDWR, 0)
	if kept, found := m.byProcess.Load(n.process()); found && errors.Is(err, fs.ErrPermission) {
		return kept.(*os.File), func() {}, nil
	}
	return memory, func() { memory.Close() }, err
}
