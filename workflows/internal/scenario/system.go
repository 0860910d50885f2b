package scenario

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared"
	"github.com/stalemate-dev/stalemate/internal/spell"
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

// anchorSystemFile makes the path of a system file absolute, so that the saved scenario has it.
func (s *Scenario) anchorSystemFile() (err error) {
	if n := s.root.Get("system"); namesFile(s.System) {
		s.systemFile, err = s.absolute(s.System, n.Pos)
		n.Text = s.systemFile
	}
	return err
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
	if s.declared, err = declared.Load(path); err == nil {
		s.System = s.declared.Name()
	}
	return err
}

// SystemField is what another scenario would write to have the same system.
func (s *Scenario) SystemField() string { return cmp.Or(s.systemFile, s.System) }
