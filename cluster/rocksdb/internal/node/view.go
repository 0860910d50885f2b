package node

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster/internal/agent/intercept/unseen"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
)

// openAttempts is how often a secondary or follower tries for an open that no
// flush or compaction overlaps, before it settles for an open that promises nothing.
const openAttempts = 20

func (s *server) currentView() View {
	s.viewMu.Lock()
	defer s.viewMu.Unlock()
	return s.view
}

func (s *server) catchUp(at int64, reply *Reply) (err error) {
	reply.Overlapped = changes(s.config.Data, func() { err = s.db.CatchUp() })
	if err == nil && !reply.Overlapped {
		s.viewMu.Lock()
		defer s.viewMu.Unlock()
		s.view.CaughtUp = max(s.view.CaughtUp, at)
		reply.View = s.view
	}
	return err
}

// open runs alone, so it needs no viewMu.
func (s *server) open(req *Request, reply *Reply) (err error) {
	if req.At < s.view.Opened && s.db != nil {
		// This request waited through a pause, and a later open has already been answered.
		return nil
	}
	s.config = *req.Config
	primary, restores := s.config.Mode.Primary(), req.Copy.Folder != ""
	if restores {
		err = s.restore(req.Copy)
	}
	for attempt, restored := 0, err == nil; restored && attempt < openAttempts; attempt++ {
		if reply.Overlapped = changes(s.config.Data, func() { err = s.reopen() }) && !primary; !reply.Overlapped {
			break
		}
	}
	s.view = View{Opened: req.At, Closed: err != nil}
	if err == nil && !reply.Overlapped {
		s.view.CaughtUp = req.At
	}
	if s.config.Mode.Reader() {
		s.moment, s.files = cmp.Or(req.Moment, Moment{ID: req.ID, At: req.At}), fileState(s.config.Data)
	}
	reply.View = s.view
	if err == nil && primary && restores {
		return s.read(&Request{Action: Scan}, reply)
	}
	return err
}

func (s *server) close() {
	if s.db != nil {
		s.db.Close()
		s.db, s.statistics = nil, statistics{}
	}
}

func (s *server) reopen() error {
	s.close()
	opening := s.config.Opening
	if !s.config.Create && opening.Mode != capi.AsFollower {
		names, err := s.library.ListFamilies(opening.Data)
		if err != nil {
			return err
		}
		opening.Families = nil
		for _, name := range names {
			opening.Families = append(opening.Families, s.config.Family(name))
		}
	}
	if s.config.Create {
		opening.Families = slices.DeleteFunc(slices.Clone(opening.Families), func(f capi.Family) bool {
			return slices.Contains(s.config.Later, f.Name)
		})
	}
	db, err := s.library.Open(opening)
	if err == nil {
		s.db = db
	}
	return err
}

// Family returns the options of a column family.
func (c Config) Family(name string) capi.Family {
	for _, f := range c.Families {
		if f.Name == name {
			return f
		}
	}
	return capi.Family{Name: name}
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
