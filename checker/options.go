package checker

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/internal/spell"
)

// Engine chooses what decides staleness and linearizability.
type Engine string

// The engines.
const (
	// Auto computes the bound directly where it can, and has porcupine confirm it.
	Auto Engine = "auto"
	// Porcupine uses porcupine alone.
	Porcupine Engine = "porcupine"
)

// ParseEngine reads an engine's name, in any letter case. Empty means Auto.
func ParseEngine(name string) (Engine, error) {
	if name = strings.TrimSpace(name); name == "" {
		return Auto, nil
	}
	return spell.Pick("engine", name, Auto, Porcupine)
}

// The budgets that zero stands for.
const (
	defaultTimeBudget   = 30 * time.Second
	defaultMemoryBudget = 256 << 20
)

// Options say how to judge. The zero value runs the checks that are always on.
type Options struct {
	// Checks are all that run: those in the history's header are not added.
	Checks Checks
	Engine Engine
	// TimeBudget limits porcupine. It is turned into a number of steps, so that
	// a history gets the same result on any machine that takes them in time.
	TimeBudget time.Duration
	// MemoryBudget limits, in bytes, what one search by porcupine may hold.
	MemoryBudget int64
	// Initial is what every key holds at the start. Nil means that keys start absent.
	Initial *string
}

const maxCheckValue = 16 << 10

// Checks says which checks to run, beside those that are always on. The zero
// value has none, and a copy is independent of its original.
type Checks struct {
	// values has the valid YAML value of each check that is on. Copies share the
	// map, so Set replaces it and never changes it.
	values map[string]string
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
	optional := slices.DeleteFunc(slices.Clone(table), func(c check) bool { return c.always })
	found, err := spell.Find("check", strings.TrimSpace(name), optional, func(c check) string { return c.name })
	if err != nil {
		return err
	}
	if len(valueYAML) > maxCheckValue {
		return fmt.Errorf("%s: the value is longer than %d KiB", found.name, maxCheckValue>>10)
	}
	switch scalar(valueYAML) {
	case "false", "no", "off":
		c.values = maps.Clone(c.values)
		delete(c.values, found.name)
		return nil
	case "", "true", "yes", "on":
		valueYAML = ""
	}
	if err := found.configure(valueYAML); err != nil {
		return fmt.Errorf("%s: %w", found.name, err)
	}
	values := map[string]string{}
	maps.Copy(values, c.values)
	values[found.name], c.values = valueYAML, values
	return nil
}

// scalar returns a one-word YAML value without its quotes, in lower case.
func scalar(value string) string {
	return strings.ToLower(strings.Trim(strings.TrimSpace(value), `"'`))
}

func (c *check) configure(value string) error {
	if c.parse != nil {
		return c.parse(c, value)
	}
	if value != "" {
		return fmt.Errorf("%.40q is not true or false", scalar(value))
	}
	return nil
}

// enabled returns the checks to run, each configured with its value.
func (c Checks) enabled() (list []check) {
	for _, check := range table {
		if value, on := c.values[check.name]; on || check.always {
			_ = check.configure(value) // Set has accepted the value
			list = append(list, check)
		}
	}
	return list
}

// Lag returns the bound of the staleness check, or 0 if it has none.
func (c Checks) Lag() time.Duration {
	for _, check := range c.enabled() {
		if check.name == checkStaleness {
			return time.Duration(check.allowance.Bound)
		}
	}
	return 0
}

// Nodes returns the names of nodes and roles that the checks mention.
func (c Checks) Nodes() []string {
	var names []string
	for _, check := range c.enabled() {
		names = append(names, check.nodes...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
