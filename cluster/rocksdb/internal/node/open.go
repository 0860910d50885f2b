package node

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
)

// openAttempts is how often a secondary or follower tries for an open that no
// flush or compaction overlaps, before it settles for an open that promises nothing.
const openAttempts = 20

// Copy is a checkpoint or a backup.
type Copy struct {
	Folder string
	Backup bool
}

// Open closes the database if it is open, and opens it. After a restore, the primary leaves all its keys in Reply.Entries.
type Open struct {
	Config Config
	// Restore, unless its Folder is empty, is put in place of the database first.
	Restore Copy
	// Moment is that of the copy that a reader opens.
	Moment promise.Moment
}

// Wire implements Call.
func (o *Open) Wire(c *wire.Codec) {
	c.Fields(&o.Config.Opening, &o.Config.Create, &o.Config.Later, &o.Config.Scratch, &o.Restore.Folder, &o.Restore.Backup)
	wireMoment(&o.Moment, c)
}

// Traits implements Call.
func (*Open) Traits() Traits { return Traits{Alone: true, Task: promise.Opening, whileClosed: true} }

// Serve runs alone, so it needs no viewMu.
func (o *Open) Serve(j *Job) (err error) {
	if j.At < j.view.Opened && j.DB != nil {
		// This request waited through a pause, and a later open has already been answered.
		return nil
	}
	j.Config = o.Config
	primary, restores := j.Config.Mode.Primary(), o.Restore.Folder != ""
	if restores {
		err = j.restore(o.Restore)
	}
	for attempt, restored := 0, err == nil; restored && attempt < openAttempts; attempt++ {
		j.Reply.Overlapped = changes(j.Config.Data, func() { err = j.reopen() }) && !primary
		if !j.Reply.Overlapped {
			break
		}
	}
	j.view = promise.View{Opened: j.At, Closed: err != nil}
	if err == nil && !j.Reply.Overlapped {
		j.view.CaughtUp = j.At
	}
	if j.Config.Mode.Reader() {
		j.moment, j.files = cmp.Or(o.Moment, promise.Moment{ID: j.ID, At: j.At}), fileState(j.Config.Data)
	}
	j.Reply.View = j.view
	if err == nil && primary && restores {
		return j.scan(func(string) bool { return true }, capi.Range{})
	}
	return err
}

// Close closes the database. With RemoveCopies, it leaves the node as if it had just started.
type Close struct{ RemoveCopies bool }

// Wire implements Call.
func (cl *Close) Wire(c *wire.Codec) { c.Fields(&cl.RemoveCopies) }

// Traits implements Call.
func (*Close) Traits() Traits { return Traits{Alone: true, whileClosed: true} }

// Serve implements Call.
func (cl *Close) Serve(j *Job) error {
	j.close()
	j.view = promise.View{}
	if cl.RemoveCopies {
		j.issuesLoad.Store(false)
		return os.RemoveAll(j.Config.Scratch)
	}
	return nil
}

// restore closes the database, and puts a copy's files in place of its own.
func (s *server) restore(from Copy) error {
	s.close()
	data := s.Config.Data
	if from.Backup {
		return s.library.Restore(from.Folder, data)
	}
	old, err := os.ReadDir(data)
	if err != nil {
		return err
	}
	for _, file := range old {
		if !strings.HasPrefix(file.Name(), "LOG") {
			if err := os.RemoveAll(filepath.Join(data, file.Name())); err != nil {
				return err
			}
		}
	}
	return os.CopyFS(data, os.DirFS(from.Folder))
}

func (s *server) close() {
	if s.DB != nil {
		s.DB.Close()
		s.DB, s.statistics = nil, statistics{}
	}
}

func (s *server) reopen() error {
	s.close()
	opening := s.Config.Opening
	if !s.Config.Create && opening.Mode != capi.AsFollower {
		names, err := s.library.ListFamilies(opening.Data)
		if err != nil {
			return err
		}
		opening.Families = nil
		for _, name := range names {
			opening.Families = append(opening.Families, s.Config.Family(name))
		}
	}
	if s.Config.Create {
		opening.Families = slices.DeleteFunc(slices.Clone(opening.Families), func(f capi.Family) bool {
			return slices.Contains(s.Config.Later, f.Name)
		})
	}
	db, err := s.library.Open(opening)
	if err == nil {
		s.DB = db
	}
	return err
}
