package workloads

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

// AwaitParams returns the parameters of an await step: those of the get, and within=.
func AwaitParams(get cluster.Verb) []cluster.Param {
	return append(StepParams(get), withinParam)
}

// Await repeats a get until it shows the key's last acknowledged write. The
// wait is recorded too, and fails if it takes longer than within=.
func (c *Client) Await(ctx context.Context, id int, get Call) {
	want := c.lastWritten(get.Args[0]).value
	within := get.Params.Duration("within", c.Timeout)
	wait := history.Op{Client: id, Node: get.Node, Kind: "await", Key: get.Args[0]}
	c.Recorder.Begin(&wait)
	defer c.Recorder.End(&wait)
	wait.Outcome, wait.Error = history.Fail, "the last write was not visible within "+within.String()
	wait.Expect = history.Outcome(get.Params.Text(expectParam.Name, string(history.OK)))

	began, _ := c.Recorder.Running()
	polling, cancel := c.Recorder.WithTimeout(ctx, within, errTimedOut)
	defer cancel()
	for {
		read := c.do(polling, id, get, nil)
		ran, _ := c.Recorder.Running()
		waited := time.Duration(ran - began)
		// A node numbers its values from a block, so a later one may be lower.
		if latest := c.lastWritten(read.Key).value; c.inside.used() && !shows(history.Op{Outcome: history.OK, Value: latest}, want) {
			want = latest
		}
		if shows(read, want) && waited <= within {
			wait.Outcome, wait.Error = history.OK, ""
			return
		}
		// The gap grows with the wait, so the measure is always within about 2%.
		if pace.Sleep(polling, max(time.Millisecond, waited/50)) != nil {
			break
		}
	}
	if ctx.Err() != nil {
		wait.Expect = history.Any
	}
}

// shows reports whether a read returned want, or a value picked after it.
func shows(read history.Op, want *string) bool {
	switch {
	case read.Outcome != history.OK:
		return false
	case want == nil:
		return read.Value == nil && len(read.Members) == 0
	case read.Value == nil:
		return slices.Contains(read.Members, *want)
	case *read.Value == *want: // a system's own values need not be numbers
		return true
	}
	got, err := strconv.ParseInt(*read.Value, 10, 64)
	wanted, _ := strconv.ParseInt(*want, 10, 64)
	return err == nil && got >= wanted
}
