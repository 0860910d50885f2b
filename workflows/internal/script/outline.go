package script

import (
	"context"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/stalemate-dev/stalemate/workflows/internal/tree"
)

// Step is a step as data, for programs that write scenarios: a line, or else a block.
type Step struct {
	Verb string
	// Args start with the node, if the verb takes one.
	Args   []string
	Params [][2]string

	Block    []Step
	Together bool
	// Times is 0 unless the block is a repeat.
	Times int
}

// ParseStep splits a line. It does not look the verb up.
func ParseStep(text string) (Step, error) {
	w, err := split(text)
	return Step{Verb: strings.ToLower(w.verb), Args: w.args, Params: w.params}, err
}

// Outline reads a list of steps that Compile has accepted.
func Outline(list *tree.Node) ([]Step, error) {
	s, err := outline(list)
	return s.Block, err
}

func outline(n *tree.Node) (s Step, err error) {
	if text, ok := line(n); ok {
		return ParseStep(text)
	}
	b, err := parseBlock(n)
	if s.Together = b.together; b.repeats {
		s.Times = b.times
	}
	s.Block = make([]Step, len(b.steps))
	for i := 0; err == nil && i < len(b.steps); i++ {
		s.Block[i], err = outline(b.steps[i])
	}
	return s, err
}

// String writes a line. It quotes only what split would misread, so that
// patterns and {i} stay as people write them.
func (s Step) String() string {
	words := []string{quote(s.Verb)}
	for _, arg := range s.Args {
		if _, misread := asParameter(arg); misread {
			words = append(words, "'"+strings.ReplaceAll(arg, "'", `'\''`)+"'")
		} else {
			words = append(words, quote(arg))
		}
	}
	for _, p := range s.Params {
		if p[1] == "" {
			words = append(words, p[0]+"=")
		} else {
			words = append(words, p[0]+"="+quote(p[1]))
		}
	}
	return strings.Join(words, " ")
}

func quote(word string) string {
	if word == "" || strings.ContainsAny(word, " \t\n'\"\\") {
		return strings.ReplaceAll(shellquote.Join(word), `\{i}`, "{i}")
	}
	if strings.Contains(word, noBreakSpace) {
		return "'" + word + "'"
	}
	return word
}

// Heal undoes every fault that can be undone, as the step does.
func (s *Stage) Heal(ctx context.Context) error { return s.nemesis.Heal(ctx) }
