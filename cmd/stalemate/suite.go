package main

import (
	"math"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/workflows"
)

func suiteFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "suite", Usage: "run the suite `NAME|FILE` (" + strings.Join(workflows.SuiteNames(), ", ") + "); operands narrow it"},
		&cli.StringFlag{Name: "shard", Usage: "run only part `I/N`, split by expected duration"},
	}
}

// selected returns the scenarios that the operands and suiteFlags name.
func selected(c *cli.Context) (sources []workflows.Source, shard workflows.Shard, err error) {
	if c.IsSet("shard") {
		if shard, err = workflows.ParseShard(c.String("shard")); err != nil {
			return nil, shard, err
		}
	}
	if c.IsSet("suite") {
		sources, err = workflows.Suite(c.String("suite"), c.Args().Slice()...)
		return sources, shard, err
	}
	names, err := operands(c, 1, math.MaxInt)
	for i := 0; err == nil && i < len(names); i++ {
		var found []workflows.Source
		found, err = workflows.Find(names[i])
		sources = append(sources, found...)
	}
	return sources, shard, err
}
