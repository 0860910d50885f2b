package node

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster/internal/agent/intercept/unseen"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
)

func (s *server) currentView() promise.View {
	s.viewMu.Lock()
	defer s.viewMu.Unlock()
	return s.view
}

// Advance calls catchUp, and moves the node's view on to this job if the primary's files stood still meanwhile.
func (j *Job) Advance(catchUp func() error) (err error) {
	j.Reply.Overlapped = changes(j.Config.Data, func() { err = catchUp() })
	if err == nil && !j.Reply.Overlapped {
		j.viewMu.Lock()
		defer j.viewMu.Unlock()
		j.view.CaughtUp = max(j.view.CaughtUp, j.At)
		j.Reply.View = j.view
	}
	return err
}

// NoteFilesChangedSinceOpen sets Reply.Overlapped on a reader, which cannot keep the primary from deleting files.
func (j *Job) NoteFilesChangedSinceOpen() {
	j.Reply.Overlapped = j.Config.Mode.Reader() && j.files != fileState(j.Config.Data)
}

// changes reports whether a flush, compaction or restart touched the folder
// during do. It looks at the files, and so needs no answer from the primary,
// which may be paused or dead. Appending to a WAL does not count.
func changes(data string, do func()) bool {
	before := fileState(data)
	do()
	return before != fileState(data)
}

func fileState(data string) string {
	names, err := unseen.Names(data)
	if err != nil {
		return err.Error()
	}
	var state strings.Builder
	for _, name := range names {
		if strings.HasPrefix(name, "LOG") {
			continue
		}
		state.WriteString(name)
		if strings.HasPrefix(name, "MANIFEST-") {
			if size, err := unseen.Size(filepath.Join(data, name)); err == nil {
				fmt.Fprintf(&state, " %d ", size)
			}
		}
	}
	return state.String()
}
