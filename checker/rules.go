package checker

import (
	"errors"
	"fmt"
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

// ruleText is one rule of a check as the user wrote it, such as {nodes: [a], max: 1s}.
type ruleText map[string]words

// words is a YAML list of scalars, or one scalar.
type words []string

func (w *words) UnmarshalYAML(decode func(any) error) error {
	var one string
	if decode(&one) == nil {
		*w = words{one}
		return nil
	}
	return decode((*[]string)(w))
}

// eachRule reads a list of rules, or one rule. wrongForm is the error for anything else.
func eachRule(text string, wrongForm error, visit func(ruleText) error) error {
	if strings.Count(text, "[")+strings.Count(text, "{")+strings.Count(text, "- ") > maxBrackets || strings.Contains(text, "&") {
		return fmt.Errorf("more than %d lists, maps and entries, or an anchor", maxBrackets)
	}
	var rules []ruleText
	if yaml.Unmarshal([]byte(text), &rules) != nil {
		if rules = make([]ruleText, 1); yaml.Unmarshal([]byte(text), &rules[0]) != nil {
			return wrongForm
		}
	}
	if len(rules) == 0 || slices.ContainsFunc(rules, func(r ruleText) bool { return len(r) == 0 }) {
		return wrongForm
	}
	for _, rule := range rules {
		if err := visit(rule); err != nil {
			return err
		}
	}
	return nil
}

// field is one that a rule may have, with the function that stores its value.
type field struct {
	name string
	set  func(words) error
}

// decode stores the rule's values. Letter case does not tell fields apart.
func (r ruleText) decode(fields ...field) error {
	seen := map[string]bool{}
	for _, name := range sortedKeys(r) {
		f, err := spell.Find("field", name, fields, func(f field) string { return f.name })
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

// listField refuses an empty list. hint is added to that error.
func listField(name string, into *[]string, hint string) field {
	return field{name, func(value words) error {
		if len(value) == 0 {
			return errors.New("the list is empty; " + hint)
		}
		*into = append(*into, value...)
		return nil
	}}
}

func nodesField(name string, into *[]string) field {
	return listField(name, into, "leave it out to mean every node")
}

func durationField(name string, into *time.Duration) field {
	return field{name, func(value words) (err error) {
		*into, err = duration.Parse(strings.Join(value, ","))
		return err
	}}
}

func integerField(name string, into *int64) field {
	return field{name, func(value words) (err error) {
		text := strings.Join(value, ",")
		if *into, err = strconv.ParseInt(text, 10, 64); err != nil {
			return fmt.Errorf("%.40q is not a whole number", text)
		}
		return nil
	}}
}

// mentions reports whether a rule's list has one of the names, in any letter case.
func mentions(list []string, names ...string) bool {
	return slices.ContainsFunc(list, func(entry string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(entry, name) })
	})
}

// allows is mentions for a list that means everything when it is empty.
func allows(list []string, names ...string) bool { return len(list) == 0 || mentions(list, names...) }
