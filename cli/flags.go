package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/internal/duration"
)

const (
	maxRepeat = 10_000
	maxSearch = 7 * 24 * time.Hour
)

func boolFlag(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

// countFlag takes a number from 1 to most. It is 0 if it was left out.
func countFlag(name, usage, defaultText string, most int) cli.Flag {
	return &cli.IntFlag{Name: name, Usage: usage, DefaultText: defaultText, Base: 10, Action: func(_ *cli.Context, n int) error {
		if n < 1 || n > most {
			return fmt.Errorf("--%s is %d; the limit is 1 to %d", name, n, most)
		}
		return nil
	}}
}

// durationFlag takes the same spellings as a scenario does, such as "10 s" and "1min".
func durationFlag(name, usage, defaultText string) *cli.GenericFlag {
	return &cli.GenericFlag{Name: name, Usage: usage, DefaultText: defaultText, Value: new(durationValue)}
}

// forFlag is the time limit of a search.
func forFlag(usage, defaultText string) cli.Flag {
	flag := durationFlag("for", usage, defaultText)
	flag.Action = func(c *cli.Context, _ any) error {
		if d := c.Duration("for"); d <= 0 || d > maxSearch {
			return fmt.Errorf("--for is %s; it must be more than 0, and at most %s", d, maxSearch)
		}
		return nil
	}
	return flag
}

type durationValue struct{ time.Duration }

func (v *durationValue) Set(text string) (err error) {
	v.Duration, err = duration.Parse(text)
	return err
}

func without(flags []cli.Flag, names ...string) []cli.Flag {
	return slices.DeleteFunc(flags, func(f cli.Flag) bool { return slices.Contains(names, f.Names()[0]) })
}
