package compat

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/workflows"
)

// flagLine matches the start of a flag's help, such as "--out DIR" or "--help, -h".
var flagLine = regexp.MustCompile(`(?m)^ +(--[\w-]+)( [^ ])?`)

// flagsIn says of each flag in a help text whether it takes a value.
func flagsIn(help string) map[string]bool {
	flags := map[string]bool{}
	for _, match := range flagLine.FindAllStringSubmatch(help, -1) {
		flags[match[1]] = match[2] != ""
	}
	return flags
}

func TestCommandsAndFlags(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		for _, file := range glob(t, release, "help", "*.txt") {
			command := strings.TrimSuffix(filepath.Base(file), ".txt")
			args := []string{command, "--help"}
			if command == "stalemate" {
				args = args[1:]
			}
			status, help, complaint := invoke(t, release, args...)
			if status != 0 {
				t.Errorf("the command %s has gone: %s", command, complaint)
				continue
			}
			released, current := flagsIn(read(t, file)), flagsIn(help)
			if len(released) == 0 {
				t.Errorf("found no flag in the released help of %s", command)
			}
			for flag, tookValue := range released {
				if takesValue, there := current[flag]; !there {
					t.Errorf("%s %s has gone", command, flag)
				} else if takesValue != tookValue {
					t.Errorf("%s %s: takes a value is now %t", command, flag, takesValue)
				}
			}
		}
	})
}

func TestScenarioAndSuiteNames(t *testing.T) {
	type listed struct{ Name string }
	eachRelease(t, func(t *testing.T, release string) {
		current := decode[listed](t, exits(t, 0, release, "list", "--json"))
		for _, scenario := range decode[listed](t, read(t, release, "printed", "list.jsonl")) {
			if !slices.Contains(current, scenario) {
				t.Errorf("the scenario %s has gone", scenario.Name)
			}
		}
		for suite := range strings.FieldsSeq(read(t, release, "suites.txt")) {
			if _, err := new(workflows.Catalog).Suite(suite); err != nil {
				t.Errorf("the suite %s has gone: %v", suite, err)
			}
		}
	})
}
