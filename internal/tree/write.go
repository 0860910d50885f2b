package tree

import (
	"regexp"
	"strconv"
	"strings"
)

// Writing is done here because yaml.Marshal would quote every number that the
// tree holds as text, and break long lines.

// plain matches text that YAML reads back unchanged, as a key or as a value.
var plain = regexp.MustCompile(`^(-?[\w./])([\w./=*,;+(){}<>'-]|:[\w]| [\w./=*(<>'-])*$`)

func quote(text string, inFlow bool) string {
	if plain.MatchString(text) && !strings.EqualFold(text, "null") && !strings.HasPrefix(text, "...") &&
		!strings.Contains(text, "<<") && !strings.Contains(text, " - ") && (!inFlow || !strings.ContainsAny(text, ",{}:")) {
		return text
	}
	return strconv.Quote(text)
}

// YAML writes a map as a document.
func (n *Node) YAML() string {
	var out strings.Builder
	n.block(&out, "", "")
	return out.String()
}

// block writes a list or map; first replaces the indent on its first line.
func (n *Node) block(out *strings.Builder, first, indent string) {
	for _, child := range n.Children {
		lead := first + "- "
		if n.Kind == Map {
			lead = first + quote(child.Key, false) + ": "
		}
		first = indent
		switch {
		case child.Kind == Scalar:
			out.WriteString(lead + quote(child.Text, false) + "\n")
		case len(child.Children) == 0:
			out.WriteString(lead + child.Flow() + "\n")
		case n.Kind == List:
			child.block(out, lead, indent+"  ")
		default:
			out.WriteString(strings.TrimSuffix(lead, " ") + "\n")
			child.block(out, indent+"  ", indent+"  ")
		}
	}
}

// Flow writes the node on one line.
func (n *Node) Flow() string {
	parts := make([]string, len(n.Children))
	for i, child := range n.Children {
		parts[i] = child.Flow()
		if n.Kind == Map {
			parts[i] = quote(child.Key, true) + ": " + parts[i]
		}
	}
	switch n.Kind {
	case Scalar:
		return quote(n.Text, true)
	case List:
		return "[" + strings.Join(parts, ", ") + "]"
	case Map:
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "null"
}
