package checker

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/stalemate-dev/stalemate/internal/duration"
	"github.com/stalemate-dev/stalemate/internal/spell"
)

// The checks that can be turned on, in the order that results list them.
const (
	checkStaleness    = "staleness"
	checkLostReads    = "lost-reads"
	checkLinearizable = "linearizable"
	checkMonotonic    = "monotonic"
	checkViewsAgree   = "views-agree"
	checkAtomic       = "atomic"
	checkLostUpdates  = "lost-updates"
	checkAvailability = "availability"
	checkLatency      = "latency"
	checkCounters     = "counters"
)

var checkNames = []string{
	checkStaleness, checkLostReads, checkLinearizable, checkMonotonic,
	checkViewsAgree, checkAtomic, checkLostUpdates, checkAvailability, checkLatency, checkCounters,
}

const (
	maxCheckValue = 16 << 10
	maxBrackets   = 500
)

// Checks says which checks to run, beside those that are always on. The zero
// value has none, and a copy is independent of its original.
type Checks struct {
	on        uint16 // bit i is checkNames[i]
	staleness promise
	uptime    []uptimeRule
	limits    []latencyRule
	counts    []countRule
}

// promise is how far behind its call a read may start.
type promise struct {
	catchUp bool
	bound   time.Duration
}

func (p promise) String() string {
	if p.catchUp {
		return "catch-up"
	}
	return p.bound.String()
}

// uptimeRule is one entry under availability.
type uptimeRule struct {
	nodes []string // none means all
	max   time.Duration
	// hang is how long an operation that succeeds may take.
	hang time.Duration
}

// ParseChecks reads a list of NAME or NAME=VALUE. Later entries override earlier ones.
func ParseChecks(list []string) (Checks, error) {
	var c Checks
	for _, entry := range list {
		name, value, _ := strings.Cut(entry, "=")
		if err := c.Set(name, value); err != nil {
			return Checks{}, err
		}
	}
	return c, nil
}

// Set sets one check, as a line under a scenario's "checks:" does. The value
// is YAML; an empty one means true, and false turns the check off.
func (c *Checks) Set(name, valueYAML string) error {
	i, err := spell.Match("check", strings.TrimSpace(name), checkNames)
	if err != nil {
		return err
	}
	name = checkNames[i]
	if len(valueYAML) > maxCheckValue {
		return fmt.Errorf("%s: the value is longer than %d KiB", name, maxCheckValue>>10)
	}
	word := strings.ToLower(strings.Trim(strings.TrimSpace(valueYAML), `"'`))
	yes := slices.Contains([]string{"", "true", "yes", "on"}, word)
	next := *c
	switch {
	case word == "false" || word == "no" || word == "off":
		c.on &^= 1 << i
		return nil
	case name == checkStaleness:
		next.staleness, err = parsePromise(word, yes)
	case name == checkAvailability && yes:
		next.uptime = []uptimeRule{{hang: defaultHang}}
	case name == checkAvailability:
		next.uptime, err = parseUptime(valueYAML)
	case name == checkLatency:
		next.limits, err = parseLimits(valueYAML)
	case name == checkCounters:
		next.counts, err = parseCountRules(valueYAML)
	case !yes:
		err = fmt.Errorf("%.40q is not true or false", word)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	next.on |= 1 << i
	*c = next
	return nil
}

func (c Checks) has(name string) bool { return c.on&(1<<slices.Index(checkNames, name)) != 0 }

// Nodes returns the names of nodes and roles that the checks mention.
func (c Checks) Nodes() []string {
	var names []string
	if c.has(checkAvailability) {
		for _, rule := range c.uptime {
			names = append(names, rule.nodes...)
		}
	}
	if c.has(checkLatency) {
		for _, rule := range c.limits {
			names = append(names, rule.nodes...)
		}
	}
	if c.has(checkCounters) {
		for _, rule := range c.counts {
			names = append(names, rule.nodes...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func parsePromise(word string, yes bool) (promise, error) {
	if yes || word == "catch-up" {
		return promise{catchUp: true}, nil
	}
	bound, err := duration.Parse(word)
	if err != nil {
		return promise{}, fmt.Errorf("%w, or catch-up", err)
	}
	return promise{bound: bound}, nil
}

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

// checkNesting exists since nesting and aliases can make a few bytes of YAML take any time to decode.
func checkNesting(text string) error {
	if strings.Count(text, "[")+strings.Count(text, "{")+strings.Count(text, "- ") > maxBrackets || strings.Contains(text, "&") {
		return fmt.Errorf("more than %d lists, maps and entries, or an anchor", maxBrackets)
	}
	return nil
}

// parseRules reads a list of maps, or one map. form is the error for anything else.
func parseRules[Rule any](text string, form error, decode func(*Rule, map[string]words) error) ([]Rule, error) {
	if err := checkNesting(text); err != nil {
		return nil, err
	}
	var entries []map[string]words
	if yaml.Unmarshal([]byte(text), &entries) != nil {
		if entries = make([]map[string]words, 1); yaml.Unmarshal([]byte(text), &entries[0]) != nil {
			return nil, form
		}
	}
	if len(entries) == 0 {
		return nil, form
	}
	rules := make([]Rule, len(entries))
	for i, entry := range entries {
		if err := decode(&rules[i], entry); err != nil {
			return nil, err
		}
	}
	return rules, nil
}

func parseUptime(text string) ([]uptimeRule, error) {
	if err := checkNesting(text); err != nil {
		return nil, err
	}
	var entries []map[string]words
	if yaml.Unmarshal([]byte(text), &entries) != nil {
		var one map[string]words
		if _, err := duration.Parse(strings.TrimSpace(text)); err == nil {
			one = map[string]words{"max": {strings.TrimSpace(text)}}
		} else if yaml.Unmarshal([]byte(text), &one) != nil {
			one = nil
		}
		entries = []map[string]words{one}
	}
	if len(entries) == 0 || slices.ContainsFunc(entries, func(e map[string]words) bool { return len(e) == 0 }) {
		return nil, errors.New("expected a list such as [{nodes: [server-0], max: 0s}]")
	}
	rules := make([]uptimeRule, len(entries))
	for i, entry := range entries {
		if err := rules[i].decode(entry); err != nil {
			return nil, err
		}
	}
	return rules, nil
}

func (r *uptimeRule) decode(entry map[string]words) error {
	fields := []string{"nodes", "max", "hang"}
	r.hang = -1
	for _, name := range sortedKeys(entry) {
		i, err := spell.Match("field", name, fields)
		if err != nil {
			return err
		}
		switch value := entry[name]; fields[i] {
		case "nodes":
			if r.nodes = value; len(value) == 0 {
				err = errors.New("the list is empty; leave it out to mean every node")
			}
		case "max":
			r.max, err = duration.Parse(strings.Join(value, ","))
		case "hang":
			r.hang, err = duration.Parse(strings.Join(value, ","))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", fields[i], err)
		}
	}
	if r.hang < 0 {
		r.hang = max(r.max, defaultHang)
	}
	return nil
}
