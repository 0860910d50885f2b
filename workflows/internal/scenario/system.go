package scenario

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/internal/tree"
)

// namesFile reports whether what stands for a system is the path of a system file.
func namesFile(system string) bool {
	ext := strings.ToLower(filepath.Ext(system))
	return strings.Contains(system, "/") || ext == ".yaml" || ext == ".yml"
}

// IsSystemFile tells by its name a system file from the scenarios beside it.
func IsSystemFile(file string) bool {
	name := strings.ToLower(filepath.Base(file))
	return strings.HasSuffix("."+strings.TrimSuffix(name, filepath.Ext(name)), ".system")
}

// FindSystem returns the system that has a name, or that a system file describes.
func FindSystem(nameOrFile string, systems []cluster.System) (cluster.System, error) {
	if namesFile(nameOrFile) {
		return declared.Load(nameOrFile)
	}
	return spell.Find("system", nameOrFile, systems, cluster.System.Name)
}

// systemCopyField names a copy of the system file, which is read in its place.
const systemCopyField = "system-copy"

// anchorSystemFile makes the path of a system file absolute, so that the saved scenario has it.
// If this is a run's own scenario and that file has since been edited, the scenario gets the
// run's copy as a field, so that the cases that are made from it have the copy too.
func (s *Scenario) anchorSystemFile() (err error) {
	n, copyField := s.root.Get("system"), s.root.Get(systemCopyField)
	if overridden := n != nil && n.Line == 0; overridden {
		s.SystemCopy, s.files = "", slices.DeleteFunc(s.files, func(file *tree.Node) bool { return file == copyField })
		s.root.Put(systemCopyField, nil)
	}
	if !namesFile(s.System) {
		if s.SystemCopy != "" {
			return copyField.Errorf("%s needs a system file under \"system:\"", systemCopyField)
		}
		return nil
	}
	if s.systemFile, err = s.absolute(s.System, n.Pos); err != nil {
		return err
	}
	n.Text = s.systemFile
	kept := keptSystemFile(s.Source)
	if kept == "" || s.SystemCopy != "" || n.Line == 0 || declared.ChangedFrom(s.systemFile, kept) == 0 {
		return nil
	}
	s.root.Put(systemCopyField, tree.Text(kept))
	return s.decode(s.root.Get(systemCopyField), &s.SystemCopy)
}

// keptSystemFile returns the copy of its system file that a run kept, if source is a run's scenario.
func keptSystemFile(source Source) string {
	if filepath.Base(source.Name) != StoredFile {
		return ""
	}
	logs := filepath.Join(source.Dir, LogsFolder)
	entries, _ := os.ReadDir(logs)
	if i := slices.IndexFunc(entries, func(e os.DirEntry) bool { return IsSystemFile(e.Name()) }); i >= 0 {
		return filepath.Join(logs, entries[i].Name())
	}
	return ""
}

// LoadSystem reads the system file that the scenario names, if any. System is then that system's name.
func (s *Scenario) LoadSystem() (err error) {
	if s.systemFile == "" || s.declared != nil {
		return nil
	}
	if _, err := os.Stat(s.systemFile); err != nil {
		return s.root.Get("system").Wrap(err)
	}
	path := s.systemFile
	if dir, err := os.Getwd(); err == nil { // for shorter messages
		path = strings.TrimPrefix(path, dir+"/")
	}
	if s.declared, err = declared.LoadCopy(path, cmp.Or(string(s.SystemCopy), path)); err == nil {
		s.System = s.declared.Name()
	}
	return err
}

// SystemField is what another scenario would write to have the same system.
func (s *Scenario) SystemField() string { return cmp.Or(s.systemFile, s.System) }
