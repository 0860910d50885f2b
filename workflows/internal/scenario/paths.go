package scenario

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/tree"
)

// decode makes paths absolute in the tree too, so the saved scenario has them.
func (s *Scenario) decode(n *tree.Node, target any) error {
	return tree.Decoder{ExactKeys: true, OnString: func(n *tree.Node, t reflect.Type) (err error) {
		if t != reflect.TypeFor[cluster.Path]() && t != reflect.TypeFor[cluster.File]() || n.Text == "" {
			return nil
		}
		if t == reflect.TypeFor[cluster.File]() && !slices.Contains(s.files, n) {
			s.files = append(s.files, n)
		}
		n.Text, err = s.absolute(n.Text, n.Pos)
		return err
	}}.Decode(n, target)
}

// anchorBuilds does the same for each "restart NODE build=PATH". parseSteps reports a line that is wrong.
func (s *Scenario) anchorBuilds(n *tree.Node) {
	for _, child := range n.Children {
		s.anchorBuilds(child)
	}
	if n.Kind != tree.Scalar || !strings.Contains(strings.ToLower(n.Text), "build=") {
		return
	}
	if step, err := ParseStep(n.Text); err == nil && step.Verb == "restart" && step.Param("build") != "" {
		if path, err := s.absolute(step.Param("build"), n.Pos); err == nil {
			n.Text = step.With("build", path).String()
		}
	}
}

func (s *Scenario) absolute(path string, at tree.Pos) (string, error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir()
		path = filepath.Join(home, rest)
	}
	if at.Line > 0 && !filepath.IsAbs(path) { // one from --set starts at the working folder
		path = filepath.Join(s.Source.Dir, path)
	}
	return filepath.Abs(path)
}

// Files returns, as absolute paths, the scenario's own file and those that it keeps with a run.
func (s *Scenario) Files() (files []string) {
	for _, n := range s.files {
		files = append(files, n.Text)
	}
	if own, err := filepath.Abs(s.Source.Name); err == nil && s.Source.Dir != "" {
		files = append(files, own)
	}
	if s.systemFile != "" {
		files = append(files, s.systemFile)
	}
	return slices.DeleteFunc(files, func(file string) bool { _, err := os.Stat(file); return err != nil })
}
