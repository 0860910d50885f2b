package nemesis

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/duration"
)

// mostSkew is ten years, which keeps a clock well within what 64 bits of nanoseconds hold.
const mostSkew = 87600 * time.Hour

var skew = &kind{
	Verb: cluster.Verb{
		Name: "skew", Args: []string{"OFFSET"},
		Help: "sets the node's wall clock ahead of the machine's, as with +30s, or behind it, as with -1h",
	},
	undoneBy:   cluster.Verb{Name: "unskew", Help: "gives the node the machine's wall clock again"},
	intercepts: func(Order) cluster.Interception { return cluster.Interception{Clock: true} },
	choices:    []string{"+200ms", "-200ms", "+30s", "-30s", "+1h", "-1h"},
	check: func(o Order) error {
		_, err := parseOffset(o.Args[0])
		return err
	},
	inject: func(ctx context.Context, t target) (effect, error) {
		node, ok := t.node.(cluster.Skewer)
		if !ok {
			return effect{}, errors.New("this runtime cannot move a node's clock")
		}
		offset, _ := parseOffset(t.Args[0])
		id, err := node.Skew(ctx, offset)
		var reading cluster.ClockReading
		return effect{
			undo: func(ctx context.Context) (_ string, err error) {
				reading, err = node.Unskew(ctx, id)
				return "none of its processes has that offset", err
			},
			prove: func() (string, error) { return describeReading(reading), nil },
		}, err
	},
}

func parseOffset(text string) (time.Duration, error) {
	if strings.ContainsAny(text, "x%") {
		return 0, fmt.Errorf("the offset is %q, but a clock's rate cannot be changed: the kernel's timers would keep the true rate, "+
			"so the node's sleeps would end early by its own clock, as on no real machine; write a jump such as +30s or -1h", text)
	}
	size, behind := strings.CutPrefix(text, "-")
	offset, err := duration.Parse(size)
	switch {
	case err != nil:
		return 0, fmt.Errorf("the offset is %q; write one such as +30s or -1h", text)
	case offset < time.Millisecond || offset > mostSkew:
		return 0, fmt.Errorf("the offset is %s; the limit is 1ms to %.0fh, either way", text, mostSkew.Hours())
	case behind:
		return -offset, nil
	}
	return offset, nil
}

// describeReading takes a node that never looked at its clock as skewed: it would have done the same with any clock.
func describeReading(r cluster.ClockReading) string {
	if r.Node.IsZero() {
		return "its wall clock was moved, but it never read it"
	}
	const layout = "2006-01-02 15:04:05.000"
	return fmt.Sprintf("it read %s at %s", r.Node.UTC().Format(layout), r.Machine.UTC().Format(layout))
}
