// Package rule reads the YAML value of a check that takes rules, such as [{nodes: [a], max: 1s}].
// Each visits every rule as a Text, which the check decodes into its own Fields.
package rule

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/stalemate-dev/stalemate/internal/duration"
	"github.com/stalemate-dev/stalemate/internal/spell"
)

// maxBrackets limits a check's value, since nesting and aliases can make a few
// bytes of YAML take any time to decode.
const maxBrackets = 500

// Text is one rule as the user wrote it.
type Text map[string]scalars

// scalars is a YAML list of scalars, or one scalar.
type scalars []string

func (w *scalars) UnmarshalYAML(decode func(any) error) error {
	var one string
	if decode(&one) == nil {
		*w = scalars{one}
		return nil
	}
	return decode((*[]string)(w))
}

// Each reads a list of rules, or one rule. wrongForm is the error for anything else.
func Each(text string, wrongForm error, visit func(Text) error) error {
	if strings.Count(text, "[")+strings.Count(text, "{")+strings.Count(text, "- ") > maxBrackets || strings.Contains(text, "&") {
		return fmt.Errorf("more than %d lists, maps and entries, or an anchor", maxBrackets)
	}
	var rules []Text
	if yaml.Unmarshal([]byte(text), &rules) != nil {
		if rules = make([]Text, 1); yaml.Unmarshal([]byte(text), &rules[0]) != nil {
			return wrongForm
		}
	}
	if len(rules) == 0 || slices.ContainsFunc(rules, func(r Text) bool { return len(r) == 0 }) {
		return wrongForm
	}
	for _, rule := range rules {
		if err := visit(rule); err != nil {
			return err
		}
	}
	return nil
}

// ExpandDuration turns a value that is only a duration into a rule with that max.
func ExpandDuration(text string) string {
	if limit, err := duration.Parse(strings.TrimSpace(text)); err == nil {
		return fmt.Sprintf("{max: %dns}", limit)
	}
	return text
}

// Field is one that a rule may have, with the function that stores its value.
type Field struct {
	name string
	set  func(scalars) error
}

// Decode stores the rule's values. Letter case does not tell fields apart.
func (r Text) Decode(fields ...Field) error {
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(r)) {
		f, err := spell.Find("field", name, fields, func(f Field) string { return f.name })
		if err != nil {
			return err
		}
		if seen[f.name] {
			return fmt.Errorf("%s is given twice", f.name)
		}
		seen[f.name] = true
		if err := f.set(r[name]); err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
	}
	return nil
}

// List is a field with one word or several. It refuses an empty list, and hint is added to that error.
func List(name string, into *[]string, hint string) Field {
	return Field{name, func(value scalars) error {
		if len(value) == 0 {
			return errors.New("the list is empty; " + hint)
		}
		*into = append(*into, value...)
		return nil
	}}
}

// Nodes is a List of nodes and roles.
func Nodes(name string, into *[]string) Field {
	return List(name, into, "leave it out to mean every node")
}

// Duration is a field such as "max: 5s".
func Duration(name string, into *time.Duration) Field {
	return Field{name, func(value scalars) (err error) {
		*into, err = duration.Parse(strings.Join(value, ","))
		return err
	}}
}

// Integer is a field with a whole number.
func Integer(name string, into *int64) Field {
	return Field{name, func(value scalars) (err error) {
		text := strings.Join(value, ",")
		if *into, err = strconv.ParseInt(text, 10, 64); err != nil {
			return fmt.Errorf("%.40q is not a whole number", text)
		}
		return nil
	}}
}

// Mentions reports whether a rule's list has one of the names, in any letter case.
func Mentions(list []string, names ...string) bool {
	return slices.ContainsFunc(list, func(entry string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(entry, name) })
	})
}

// Allows is Mentions for a list that means everything when it is empty.
func Allows(list []string, names ...string) bool { return len(list) == 0 || Mentions(list, names...) }
