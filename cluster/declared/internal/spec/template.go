package spec

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/internal/tree"
)

// placeholder matches {name}, and the two forms that stay text: {{name}} and ${name}.
// Other braces, such as JSON's, are not special.
var placeholder = regexp.MustCompile(`\{\{[A-Za-z][\w.-]*\}\}|\$?\{[A-Za-z][\w.-]*\}`)

// Template is text with placeholders. What they stand for is never expanded again.
type Template struct {
	At tree.Pos
	// pieces alternate between text and the name of a placeholder, and begin and end with text.
	pieces []string
}

// Values says what each placeholder stands for.
type Values map[string]string

// With returns the values, and more.
func (v Values) With(more Values) Values {
	all := maps.Clone(v)
	maps.Copy(all, more)
	return all
}

// Get is for Template.Fill.
func (v Values) Get(name string) string { return v[name] }

func newTemplate(at tree.Pos, text string) Template {
	t, done := Template{At: at, pieces: []string{""}}, 0
	for _, span := range placeholder.FindAllStringIndex(text, -1) {
		found, last := text[span[0]:span[1]], &t.pieces[len(t.pieces)-1]
		*last, done = *last+text[done:span[0]], span[1]
		switch inner := found[1 : len(found)-1]; {
		case found[0] == '$':
			*last += found
		case inner[0] == '{':
			*last += inner
		default:
			t.pieces = append(t.pieces, strings.ToLower(inner), "")
		}
	}
	t.pieces[len(t.pieces)-1] += text[done:]
	return t
}

// UnmarshalNode implements tree.Unmarshaler.
func (t *Template) UnmarshalNode(n *tree.Node) error {
	if n.Kind == tree.Map {
		return n.Errorf(`expected text; YAML needs quotes around text that begins with {, as in "{host}"`)
	}
	*t = newTemplate(n.Pos, n.Text)
	return n.Expect(tree.Scalar)
}

// Given reports whether the file has the template at all.
func (t Template) Given() bool { return t.pieces != nil }

// Names lists its placeholders.
func (t Template) Names() (names []string) {
	for i := 1; i < len(t.pieces); i += 2 {
		names = append(names, t.pieces[i])
	}
	return names
}

// Fill replaces each placeholder.
func (t Template) Fill(value func(name string) string) string {
	var out strings.Builder
	for i, piece := range t.pieces {
		if i%2 == 1 {
			piece = value(piece)
		}
		out.WriteString(piece)
	}
	return out.String()
}

// String is the template as it was written.
func (t Template) String() string {
	return t.Fill(func(name string) string { return "{" + name + "}" })
}

// check fails if a template uses a placeholder that is not among the names.
func check(names []string, templates ...Template) error {
	for _, t := range templates {
		for _, name := range t.Names() {
			if _, err := spell.Match("placeholder", name, names); err != nil {
				return t.At.Errorf("%w (for the text itself, write {{%s}})", err, name)
			}
		}
	}
	return nil
}

// Command is a program and its arguments, or a Redis command. No shell reads it.
type Command []Template

// UnmarshalNode implements tree.Unmarshaler.
func (c *Command) UnmarshalNode(n *tree.Node) error {
	if n.Kind != tree.List || len(n.Children) == 0 {
		return n.Errorf(`a command is a list of words, such as [server, --port, "{port.client}"]; no shell splits it`)
	}
	*c = make(Command, len(n.Children))
	for i, word := range n.Children {
		if word.Empty() {
			return word.Errorf(`a word of this command is missing; write "" for an empty one, and put quotes around null and ~`)
		}
		if err := (*c)[i].UnmarshalNode(word); err != nil {
			return err
		}
	}
	return nil
}

// Fill returns the command's words.
func (c Command) Fill(value func(name string) string) []string {
	words := make([]string, len(c))
	for i, t := range c {
		words[i] = t.Fill(value)
	}
	return words
}

// Commands are run one after another. A single one needs no list around it.
type Commands []Command

// UnmarshalNode implements tree.Unmarshaler.
func (c *Commands) UnmarshalNode(n *tree.Node) error {
	each := []*tree.Node{n}
	if len(n.Children) > 0 && n.Children[0].Kind == tree.List {
		each = n.Children
	}
	*c = make(Commands, len(each))
	for i, command := range each {
		if err := (*c)[i].UnmarshalNode(command); err != nil {
			return err
		}
	}
	return nil
}

// Templates are named ones: variables of the environment, files or headers.
type Templates map[string]Template

// Environment returns NAME=VALUE for each, in order.
func (ts Templates) Environment(values Values) (env []string) {
	for _, name := range slices.Sorted(maps.Keys(ts)) {
		env = append(env, name+"="+ts[name].Fill(values.Get))
	}
	return env
}

func (ts Templates) all() (all []Template) {
	for _, name := range slices.Sorted(maps.Keys(ts)) {
		all = append(all, ts[name])
	}
	return all
}
