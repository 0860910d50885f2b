package main

import (
	"time"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/internal/duration"
)

// durationFlag takes the same spellings as a scenario does, such as "10 s" and "1min".
func durationFlag(name, usage, defaultText string) cli.Flag {
	return &cli.GenericFlag{Name: name, Usage: usage, DefaultText: defaultText, Value: new(durationValue)}
}

type durationValue struct{ time.Duration }

func (v *durationValue) Set(text string) (err error) {
	v.Duration, err = duration.Parse(text)
	return err
}
