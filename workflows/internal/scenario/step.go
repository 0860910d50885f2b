package scenario

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/stalemate-dev/stalemate/internal/tree"
)

// Step is a line, VERB [ARG...] [name=value...], or else a block of other steps.
type Step struct {
	// Verb is in lower case. It has not been looked up.
	Verb string
	// Args start with the node, if the verb takes one.
	Args   []string
	Params []Param

	Block    []Step
	Together bool
	// Times is 0 unless the block is a repeat.
	Times int
	// Case says whose line it is where several cases of a search share one run, counted from 1.
	// It is 0 for a line that they all have. No file has it.
	Case int

	// At is where the step is written. Folded has its lines, if YAML joined several.
	At     tree.Pos
	Folded []string
}

// Param is one name=value of a step.
type Param struct {
	Name, Value string
	// spaced says that Value was two words, a number and what may be its unit of time.
	spaced bool
}

// Param returns the value of a parameter, or "" if the step lacks it.
func (s Step) Param(name string) string {
	if i := slices.IndexFunc(s.Params, func(p Param) bool { return p.Name == name }); i >= 0 {
		return s.Params[i].Value
	}
	return ""
}

// With returns the line with a parameter set.
func (s Step) With(name, value string) Step {
	s.Params = slices.DeleteFunc(slices.Clone(s.Params), func(p Param) bool { return strings.EqualFold(p.Name, name) })
	s.Params = append(s.Params, Param{Name: name, Value: value})
	return s
}

// Unrolled returns the steps of a list or a repeat, with each round written out.
func (s Step) Unrolled() (steps []Step) {
	for round := range s.Times {
		steps = append(steps, Draft{Steps: s.Block}.Edit(func(_ int, line Step) []Step { return []Step{line.InRound(round + 1)} }).Steps...)
	}
	if s.Times == 0 {
		return s.Block
	}
	return steps
}

// Replace returns the line with each argument and parameter value changed.
func (s Step) Replace(change func(word string) string) Step {
	s.Args, s.Params = slices.Clone(s.Args), slices.Clone(s.Params)
	for i := range s.Args {
		s.Args[i] = change(s.Args[i])
	}
	for i := range s.Params {
		s.Params[i].Value = change(s.Params[i].Value)
	}
	return s
}

// InRound returns the line with the number of a repeat's round in place of {i}.
// Round 0 is outside any repeat.
func (s Step) InRound(round int) Step {
	if round == 0 {
		return s
	}
	return s.Replace(func(word string) string {
		if !strings.Contains(word, "{i") {
			return word
		}
		return roundForm.ReplaceAllStringFunc(word, func(form string) string { return evaluate(form, round) })
	})
}

var (
	// roundForm is {i} with any arithmetic and a width, as in {i*7%90+1:4}.
	roundForm = regexp.MustCompile(`\{i(?:[-+*]\d{1,9}|[/%][1-9]\d{0,8})*(?::[1-9]\d?)?\}`)
	roundTerm = regexp.MustCompile(`[-+*/%:]\d+`)
)

// evaluate works out a roundForm from left to right.
func evaluate(form string, round int) string {
	n, width := round, 0
	for _, term := range roundTerm.FindAllString(form, -1) {
		operand, _ := strconv.Atoi(term[1:])
		switch term[0] {
		case '+':
			n += operand
		case '-':
			n -= operand
		case '*':
			n *= operand
		case '/':
			n /= operand
		case '%':
			n %= operand
		default:
			width = operand
		}
	}
	return fmt.Sprintf("%0*d", width, n)
}

// String writes a line. It quotes only what ParseStep would misread, so that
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
		if p.Value == "" || p.spaced {
			words = append(words, p.Name+"="+p.Value)
		} else {
			words = append(words, p.Name+"="+quote(p.Value))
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
