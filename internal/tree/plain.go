package tree

import (
	"strings"

	"github.com/goccy/go-yaml/token"
)

// The lexer loses two things in a scalar without quotes: the tabs inside it, and
// where its lines were broken. Both are recovered from the token's source text.

// plainLines returns the lines of a scalar that has no quotes, or else nil.
func plainLines(t *token.Token) (lines []string) {
	if t.Indicator != token.NotIndicator || !strings.ContainsAny(strings.TrimSpace(t.Origin), "\t\n") {
		return nil
	}
	before := t.Prev
	if before != nil && before.Type == token.CommentType {
		before = before.Prev
	}
	if before != nil && before.Indicator == token.BlockScalarIndicator || withoutSpace(t.Origin) != withoutSpace(t.Value) {
		return nil
	}
	for line := range strings.Lines(strings.TrimSpace(t.Origin)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

// restoreTabs puts back the tabs without which "k<tab>j" would be read as "kj".
func (c *converter) restoreTabs(tokens token.Tokens) error {
	for _, t := range tokens {
		text := strings.Join(plainLines(t), " ")
		if !strings.Contains(text, "\t") {
			continue
		}
		if t.Prev != nil && t.Prev.Type == token.AnchorType {
			return c.pos(t).Errorf("a tab after an anchor's name; write a space")
		}
		t.Type, t.Value = token.StringType, text
	}
	return nil
}

// noteFolds keeps the lines of a scalar that spans several. The lexer places such
// a scalar at a later line when it ends the file, so its first line is looked up.
func (c *converter) noteFolds(n *Node, lines []string) {
	if len(lines) < 2 {
		return
	}
	n.Folded = lines
	for line := min(n.Line, len(c.lines)-1); line > 0; line-- {
		if strings.HasSuffix(strings.TrimSpace(c.lines[line-1]), lines[0]) && strings.HasPrefix(strings.TrimSpace(c.lines[line]), lines[1]) {
			n.Line = line
			return
		}
	}
}
