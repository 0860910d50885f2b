package scenario

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/internal/tree"
)

// These are in a run's folder.
const (
	// StoredFile is the run's scenario.
	StoredFile = "scenario.yaml"
	// FilesFolder has copies of the files that the scenario reads.
	FilesFolder = "files"
	// LogsFolder has the nodes' output, and a copy of the system file, if there is one.
	LogsFolder = "logs"
)

// Past these limits a result has only a digest of the rest.
const (
	maxStoredLines = 60
	maxStoredText  = 400
)

// Stored is what judging and comparing need of the scenario in a run's folder.
type Stored struct {
	Known []Known
	// Settings are the time-out, the cluster's settings and the checks, by their names after --set.
	Settings map[string]string
	// Steps has the lines under "steps:".
	Steps []string
}

// ReadStored checks only the known bugs. A stored run is thus judged even if
// the rest of its scenario would no longer be accepted.
func ReadStored(file string) (s Stored, err error) {
	source, err := ReadFile(file)
	if err != nil {
		return s, err
	}
	root, err := tree.Parse(source.Name, source.Text)
	var nodes []*tree.Node
	if err == nil {
		err = tree.Decoder{}.Decode(root.Get("known"), &nodes)
	}
	if err != nil {
		return s, err
	}
	s.Settings, s.Steps = map[string]string{}, storedSteps(root.Get("steps"))
	for _, field := range []string{"timeout", "cluster", "checks"} {
		s.addSettings(field, root.Get(field), source.Dir)
	}
	// Runs of a system file that was edited between them must not be pooled.
	if text, err := os.ReadFile(keptSystemFile(source)); err == nil && namesFile(cmp.Or(root.Get("system"), root).Text) {
		s.Settings["system"] = filepath.Base(root.Get("system").Text) + " " + digest(string(text))
	}
	s.Known, err = parseKnown(nodes)
	return s, err
}

func (s *Stored) addSettings(name string, n *tree.Node, dir string) {
	switch {
	case n == nil, n.Empty() && name == n.Key:
	case n.Kind == tree.Map:
		for _, child := range n.Children {
			s.addSettings(name+"."+child.Key, child, dir)
		}
	case n.Kind != tree.Scalar:
		s.Settings[name] = shorten(n.Flow())
	default:
		s.Settings[name] = shorten(n.Text)
		// Two runs may have read different files of one name.
		if filepath.Dir(n.Text) == FilesFolder {
			if data, err := os.ReadFile(filepath.Join(dir, n.Text)); err == nil {
				s.Settings[name] += " " + digest(string(data))
			}
		}
	}
}

func storedSteps(n *tree.Node) (lines []string) {
	if n == nil {
		return nil
	}
	for line := range strings.Lines(n.YAML()) {
		lines = append(lines, shorten(strings.TrimSuffix(line, "\n")))
	}
	if len(lines) <= maxStoredLines {
		return lines
	}
	rest := lines[maxStoredLines:]
	return append(slices.Clone(lines[:maxStoredLines]), fmt.Sprintf("… %d more lines %s", len(rest), digest(strings.Join(rest, "\n"))))
}

func shorten(text string) string {
	if short := fmt.Sprintf("%.*s", maxStoredText, text); short != text {
		return short + "… " + digest(text)
	}
	return text
}

func digest(text string) string { return fmt.Sprintf("(sha256:%.4x)", sha256.Sum256([]byte(text))) }
