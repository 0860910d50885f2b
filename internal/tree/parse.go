package tree

import (
	"errors"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// The limits on a document, aliases expanded.
const (
	maxDepth = 32
	maxNodes = 200_000
	// maxKeys is low because the parser takes time quadratic in a map's size.
	maxKeys = 5_000
)

var cause = strings.NewReplacer("found character '\t' that cannot start any token", "a tab; indent with spaces")

// Parse reads one document. An empty one is a Null node.
func Parse(file, text string) (root *Node, err error) {
	c := converter{file: file, lines: strings.Split(text, "\n"), anchors: map[string]*Node{}}
	defer func() {
		if recover() != nil { // the parser panics on a few malformed inputs
			root, err = nil, Pos{file, 1}.Errorf("this is not valid YAML")
		}
	}()
	tokens := lexer.Tokenize(text)
	if err := c.checkSize(tokens); err != nil {
		return nil, err
	}
	if err := c.restoreTabs(tokens); err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		at := c.pos(syntax.GetToken())
		if at.Line > 0 && at.Line <= len(c.lines) && strings.Contains(c.lines[at.Line-1], "\u00a0") {
			return nil, at.Errorf("not valid YAML: this line has a no-break space (U+00A0); write a plain one")
		}
		return nil, at.Errorf("not valid YAML: %s", cause.Replace(syntax.GetMessage()))
	} else if err != nil {
		return nil, Pos{file, 1}.Wrap(err)
	}
	for _, doc := range parsed.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if root != nil {
			return nil, c.pos(doc.Body.GetToken()).Errorf("a second YAML document; put each scenario in a file of its own")
		}
		if root, err = c.convert(doc.Body, 0); err != nil {
			return nil, err
		}
	}
	if root == nil {
		root = &Node{Pos: Pos{file, 1}}
	}
	return root, nil
}

type converter struct {
	file    string
	lines   []string
	anchors map[string]*Node
	nodes   int
}

func (c *converter) pos(t *token.Token) Pos {
	if t == nil || t.Position == nil {
		return Pos{c.file, 1}
	}
	return Pos{c.file, t.Position.Line}
}

// checkSize runs before the parser, which is slow on what is deep or wide.
func (c *converter) checkSize(tokens token.Tokens) error {
	var brackets, dashes, keys int
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.MappingValueType:
			keys++
		}
		if t.Type != token.SequenceEntryType && t.Type != token.MappingKeyType || t.Prev == nil || t.Prev.Position.Line != t.Position.Line {
			dashes = 0
		} else {
			dashes++
		}
		if brackets > maxDepth || dashes > maxDepth {
			return c.tooDeep(t)
		}
		if keys > maxKeys {
			return c.pos(t).Errorf("too many fields; the limit is %d", maxKeys)
		}
	}
	return nil
}

func (c *converter) tooDeep(t *token.Token) error {
	return c.pos(t).Errorf("nested too deeply; the limit is %d levels of YAML", maxDepth)
}

func (c *converter) convert(from ast.Node, depth int) (*Node, error) {
	n := &Node{Pos: c.pos(from.GetToken())}
	c.nodes++
	if c.nodes > maxNodes {
		return nil, n.Errorf("too many values; the limit is %d", maxNodes)
	}
	if depth > maxDepth {
		return nil, c.tooDeep(from.GetToken())
	}
	switch from := from.(type) {
	case *ast.NullNode:
	case *ast.StringNode:
		n.Kind, n.Text = Scalar, from.Value
		c.noteFolds(n, plainLines(from.Token))
	case *ast.LiteralNode:
		n.Kind, n.Text = Scalar, from.Value.Value
	case *ast.TagNode:
		return c.convert(from.Value, depth+1)
	case *ast.AnchorNode:
		anchored, err := c.convert(from.Value, depth+1)
		c.anchors[from.Name.GetToken().Value] = anchored
		return anchored, err
	case *ast.AliasNode:
		return c.alias(n.Pos, from.Value.GetToken().Value, depth)
	case *ast.SequenceNode:
		n.Kind = List
		for _, value := range from.Values {
			child, err := c.convert(value, depth+1)
			if err != nil {
				return nil, err
			}
			if from.IsFlowStyle && splitAtColon(value) {
				child = &Node{Pos: child.Pos, Kind: Scalar, Text: child.Children[0].Key + ":" + child.Children[0].Text}
			}
			n.Children = append(n.Children, child)
		}
	case ast.MapNode:
		return n, c.fillMap(n, from, depth)
	default:
		n.Kind, n.Text = Scalar, from.GetToken().Value
	}
	return n, nil
}

// splitAtColon reports whether a list's item is one word, such as -XX:+UseZGC,
// that the parser took for a name and a value, as it does inside braces.
func splitAtColon(item ast.Node) bool {
	m, ok := item.(*ast.MappingNode)
	if !ok || len(m.Values) != 1 || m.Start.Type == token.MappingStartType {
		return false
	}
	key, value := m.Values[0].Key.GetToken(), m.Values[0].Value.GetToken()
	_, scalar := m.Values[0].Value.(ast.ScalarNode)
	return scalar && key.Indicator != token.QuotedScalarIndicator && value.Type != token.ImplicitNullType && strings.HasPrefix(value.Origin, value.Value)
}

func (c *converter) fillMap(n *Node, from ast.MapNode, depth int) error {
	n.Kind = Map
	var merged []*Node
	for pairs := from.MapRange(); pairs.Next(); {
		key, err := c.convert(pairs.Key(), depth+1)
		if err != nil {
			return err
		}
		child, err := c.convert(pairs.Value(), depth+1)
		if err != nil {
			return err
		}
		switch {
		case !pairs.Key().IsMergeKey():
			child.Key, child.Pos = key.Text, key.Pos
			n.Children = append(n.Children, child)
		case child.Kind == List:
			merged = append(merged, child.Children...)
		default:
			child.Pos = key.Pos
			merged = append(merged, child)
		}
	}
	return n.merge(merged)
}

// merge does what YAML's << does: it adds the entries of other maps, of which
// the first to have a name wins, unless the map has that name itself.
func (n *Node) merge(others []*Node) error {
	if others == nil {
		return nil
	}
	has := map[string]bool{}
	for _, child := range n.Children {
		has[child.Key] = true
	}
	for _, other := range others {
		if other.Kind != Map {
			return other.Errorf("<< takes %s, or a list of those, not %s", Map, other.Kind)
		}
		for _, child := range other.Children {
			if !has[child.Key] {
				has[child.Key], n.Children = true, append(n.Children, child.Clone())
			}
		}
	}
	return nil
}

func (c *converter) alias(at Pos, name string, depth int) (*Node, error) {
	anchored := c.anchors[name]
	if anchored == nil {
		return nil, at.Errorf("*%s is an alias, but no &%s comes before it; quote a value that starts with *", name, name)
	}
	if !c.admit(anchored, depth) {
		return nil, at.Errorf("aliases make this too large; the limit is %d values in %d levels", maxNodes, maxDepth)
	}
	n := anchored.Clone()
	n.Key = ""
	return n, nil
}

func (c *converter) admit(n *Node, depth int) bool {
	// Long texts count for more, since writing the document out repeats them.
	c.nodes += 1 + (len(n.Text)+len(n.Key))/64
	if c.nodes > maxNodes || depth > maxDepth {
		return false
	}
	for _, child := range n.Children {
		if !c.admit(child, depth+1) {
			return false
		}
	}
	return true
}

// Set applies an override such as "cluster.secondaries=3" to a map. The value
// is YAML, and a number in the path picks from a list, counting from 0.
func (n *Node) Set(override string) error {
	at := Pos{File: "--set " + override}
	path, text, ok := strings.Cut(override, "=")
	keys := strings.Split(path, ".")
	if !ok || len(keys) > maxDepth || strings.Contains("."+path+".", "..") {
		return at.Errorf("write --set FIELD=VALUE, as in cluster.secondaries=3")
	}
	value, err := Parse(at.File, text)
	if err != nil {
		return err
	}
	value.move(at)
	for i, key := range keys {
		next := value
		if i < len(keys)-1 {
			next = &Node{Pos: at}
		}
		if n, err = n.descend(key, next, i == len(keys)-1); err != nil {
			return at.Wrap(err)
		}
	}
	return nil
}

// descend returns the child at key, after putting fresh there if there is none
// or if told to replace it.
func (n *Node) descend(key string, fresh *Node, replace bool) (*Node, error) {
	if n.Kind == List {
		i, err := strconv.Atoi(key)
		if err != nil || i < 0 || i >= len(n.Children) {
			return nil, errors.New(n.Key + " is a list, and has no item " + key)
		}
		if replace {
			n.Children[i] = fresh
		}
		return n.Children[i], nil
	}
	if n.Kind == Scalar {
		return nil, errors.New(n.Key + " is a single value, and has no field " + key)
	}
	n.Kind = Map
	if replace || n.Get(key) == nil {
		n.Put(key, fresh)
	}
	return n.Get(key), nil
}

func (n *Node) move(to Pos) {
	n.Pos = to
	for _, child := range n.Children {
		child.move(to)
	}
}
