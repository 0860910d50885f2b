package node

import (
	"os"
	"path/filepath"
	"strings"
)

// Copy is a checkpoint or a backup.
type Copy struct {
	Folder string
	Backup bool
}

func (s *server) makeCopy(req *Request, reply *Reply) error {
	if s.config.Mode.Reader() { // it cannot keep the primary from deleting files
		defer func() { reply.Overlapped = s.files != fileState(s.config.Data) }()
	}
	if err := os.MkdirAll(s.config.Scratch, 0o777); err != nil {
		return err
	}
	if req.Copy.Backup {
		return s.db.Backup(req.Copy.Folder, req.Flush)
	}
	return s.db.Checkpoint(req.Copy.Folder, req.Flush)
}

// restore closes the database, and puts a copy's files in place of its own.
func (s *server) restore(from Copy) error {
	s.close()
	data := s.config.Data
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

func (s *server) ingest(req *Request) error {
	if err := os.MkdirAll(s.config.Scratch, 0o777); err != nil {
		return err
	}
	file := s.config.ScratchName(req.ID)
	defer os.Remove(file)
	return s.db.Ingest(s.config.Family(req.Entries[0].Family), req.Entries, file)
}
