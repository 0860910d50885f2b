package tree

import (
	"encoding"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/internal/duration"
)

// Decoder fills Go values from nodes, by their yaml tags. A *Node field takes
// the node itself, a Pos field the position of its struct, and a Null leaves its target alone.
type Decoder struct {
	// OnString, if not nil, may rewrite a scalar's text before it is stored in
	// a string of the given type.
	OnString func(n *Node, t reflect.Type) error
	// ExactKeys lets a Go map have keys that differ only in letter case, as a
	// system's own names may. Otherwise those are one key given twice.
	ExactKeys bool
}

// Unmarshaler is a value that reads its own node, as one that keeps its line does.
type Unmarshaler interface {
	UnmarshalNode(n *Node) error
}

// Decode fills what target points to.
func (d Decoder) Decode(n *Node, target any) error { return d.value(n, reflect.ValueOf(target).Elem()) }

func (d Decoder) value(n *Node, v reflect.Value) error {
	if v.Type() == reflect.TypeFor[*Node]() {
		v.Set(reflect.ValueOf(n))
		return nil
	}
	if n.Empty() {
		return nil
	}
	if u, ok := v.Addr().Interface().(Unmarshaler); ok {
		return u.UnmarshalNode(n)
	}
	if u, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok && n.Kind == Scalar {
		return n.Wrap(u.UnmarshalText([]byte(n.Text)))
	}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		return d.value(n, v.Elem())
	case reflect.Struct:
		return d.fields(n, v)
	case reflect.Map:
		return d.entries(n, v)
	case reflect.Slice:
		return d.items(n, v)
	}
	if err := n.Expect(Scalar); err != nil {
		return err
	}
	return d.scalar(n, v)
}

func (d Decoder) fields(n *Node, v reflect.Value) error {
	var names []string
	var targets []reflect.Value
	for _, field := range reflect.VisibleFields(v.Type()) {
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" {
			names, targets = append(names, name), append(targets, v.FieldByIndex(field.Index))
		} else if field.Type == reflect.TypeFor[Pos]() && field.IsExported() {
			v.FieldByIndex(field.Index).Set(reflect.ValueOf(n.Pos))
		}
	}
	children, err := n.Fields(names...)
	for i := 0; err == nil && i < len(children); i++ {
		err = d.value(children[i], targets[i])
	}
	return err
}

// entries also takes a list of names, as a map of them to nothing.
func (d Decoder) entries(n *Node, v reflect.Value) error {
	if n.Kind == Scalar {
		return n.Expect(Map)
	}
	if !d.ExactKeys {
		if err := n.Distinct(1); err != nil {
			return err
		}
	}
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	for _, child := range n.Children {
		key, element := child.Key, reflect.New(v.Type().Elem()).Elem()
		if n.Kind == List {
			key = child.Text
			if child.Kind != Scalar || element.Kind() == reflect.String {
				return n.Expect(Map)
			}
		} else if child.Kind == Map && element.Kind() == reflect.String {
			if err := d.dotted(child, v); err != nil {
				return err
			}
			continue
		} else if err := d.value(child, element); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(key).Convert(v.Type().Key()), element)
	}
	return nil
}

// dotted adds a nested map to a map of strings, with a: {b: 1} as the key "a.b".
// That is how --set reads a name that has a dot in it.
func (d Decoder) dotted(n *Node, v reflect.Value) error {
	inner := reflect.New(v.Type()).Elem()
	err := d.entries(n, inner)
	for key, value := range inner.Seq2() {
		v.SetMapIndex(reflect.ValueOf(n.Key+"."+key.String()).Convert(key.Type()), value)
	}
	return err
}

// items also takes one item without a list around it.
func (d Decoder) items(n *Node, v reflect.Value) error {
	children := n.Children
	if n.Kind != List {
		children = []*Node{n}
	}
	v.Set(reflect.MakeSlice(v.Type(), len(children), len(children)))
	for i, child := range children {
		if err := d.value(child, v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (d Decoder) scalar(n *Node, v reflect.Value) error {
	text, form := strings.ToLower(strings.TrimSpace(n.Text)), ""
	switch {
	case v.Type() == reflect.TypeFor[time.Duration]():
		length, err := duration.Parse(text)
		v.SetInt(int64(length))
		if err != nil {
			form = "a duration such as 200ms or 12s"
		}
	case v.CanInt():
		number, err := strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(number)
		if err != nil {
			form = "a whole number"
		}
	case v.CanFloat():
		number, err := strconv.ParseFloat(text, 64)
		v.SetFloat(number)
		if err != nil {
			form = "a number"
		}
	case v.Kind() == reflect.Bool:
		v.SetBool(text == "true" || text == "yes")
		if !v.Bool() && text != "false" && text != "no" {
			form = "true or false"
		}
	case v.Kind() == reflect.String:
		if d.OnString != nil {
			if err := d.OnString(n, v.Type()); err != nil {
				return n.Wrap(err)
			}
		}
		v.SetString(n.Text)
	default:
		return fmt.Errorf("a setting cannot be of type %s", v.Type())
	}
	if form != "" {
		return n.Errorf("%s is %.40q; write %s", n.Key, n.Text, form)
	}
	return nil
}
