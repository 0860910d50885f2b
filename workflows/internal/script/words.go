package script

import (
	"fmt"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

func findParam(name string, allowed []cluster.Param) (cluster.Param, error) {
	return spell.Find("parameter", name, allowed, func(p cluster.Param) string { return p.Name })
}

func (c *compiler) params(s scenario.Step, allowed []cluster.Param) (params cluster.Params, err error) {
	for _, given := range s.Params {
		p, err := findParam(given.Name, allowed)
		if err != nil {
			return nil, err
		}
		if params.Has(p.Name) {
			return nil, fmt.Errorf("%s is given twice", p.Name)
		}
		text := given.Value
		if p.Type == cluster.Nodes {
			nodes, err := c.nodeList(strings.Split(text, ","), s.Verb == "start" || s.Verb == "find-rate")
			if err != nil {
				return nil, err
			}
			text = strings.Join(nodes, ",")
		}
		value, err := c.vocabulary.Parse(p, text)
		if err != nil {
			return nil, err
		}
		params = append(params, value)
		// A freeze does not stop the disk, so the wait for a sync would pass unseen.
		c.disturbed = c.disturbed || p.Name == "sync" && params.Bool(p.Name, false)
	}
	return params, nil
}

// spend reads how long a step takes, and counts it against the script's limit.
func (c *compiler) spend(text string) (time.Duration, error) {
	value, err := cluster.Param{Name: "the time", Type: cluster.Duration, Max: float64(maxTime)}.Parse(text)
	if err != nil {
		return 0, err
	}
	d := cluster.Params{value}.Duration(value.Name, 0)
	return d, c.addTime(d)
}

func (c *compiler) addTime(d time.Duration) error {
	c.time += d
	if c.time > maxTime {
		return fmt.Errorf("the steps take too long; the limit is %s", maxTime)
	}
	return nil
}
