// Package script checks a scenario's steps against a plan, all before anything
// starts, and turns them into something that can be run.
package script

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workflows/internal/tree"
)

// The limits on a script. Steps, text and time count each repeat.
const (
	maxSteps    = 100_000
	maxText     = 128 << 20
	maxNesting  = 8
	maxBranches = 256
	maxLoads    = 64
	maxTime     = 24 * time.Hour
)

// action is one step, ready to run as a client with the given id.
type action func(ctx context.Context, s *Stage, client int) error

// Script is a scenario's steps.
type Script struct {
	run action
	// Steps counts them, and Time adds up their sleeps and schedules.
	Steps int
	Time  time.Duration
}

// Compile checks a list of steps, and has the plan admit each.
func Compile(steps *tree.Node, system cluster.System, plan cluster.Plan) (*Script, error) {
	c := newCompiler(system, plan)
	if _, err := measure(steps, 0); err != nil {
		return nil, err
	}
	run, err := c.step(steps, 0)
	for i := 0; err == nil && i < len(c.loads); i++ {
		err = c.loads[i].at.Wrap(c.checkLength(c.loads[i]))
	}
	return &Script{run: run, Steps: c.steps, Time: c.time}, err
}

// Incremental returns what compiles steps one at a time, each knowing the
// workloads and aliases of those before it.
func Incremental(system cluster.System, plan cluster.Plan) func(line string) (*Script, error) {
	c := newCompiler(system, plan)
	return func(line string) (*Script, error) {
		loads, references := slices.Clone(c.loads), c.references
		c.time = 0
		run, err := c.line(line)
		if err != nil { // a step that is rejected leaves no name behind
			c.loads, c.references = loads, references
		}
		return &Script{run: run, Steps: 1, Time: c.time}, err
	}
}

// block is a step that holds other steps.
type block struct {
	steps    []*tree.Node
	times    int
	repeats  bool
	together bool
}

// line returns a one-line step's text. YAML reads "scan secondary-0 a:" as a
// map, so that is put back together.
func line(n *tree.Node) (string, bool) {
	if n.Kind == tree.Map && len(n.Children) == 1 {
		if c := n.Children[0]; strings.Contains(c.Key, " ") && len(c.Children) == 0 {
			return c.Key + ": " + c.Text, true
		}
	}
	return n.Text, n.Kind == tree.Scalar || n.Kind == tree.Null
}

func parseBlock(n *tree.Node) (b block, err error) {
	if n.Kind == tree.List {
		return block{steps: n.Children, times: 1}, nil
	}
	fields, err := n.Fields("together", "repeat", "steps")
	if err != nil {
		return b, err
	}
	together, times, list := fields[0], fields[1], fields[2]
	switch {
	case together != nil && len(n.Children) == 1:
		b, list = block{times: 1, together: true}, together
	case times != nil && together == nil:
		if times.Kind == tree.Map && list == nil {
			if fields, err = times.Fields("times", "steps"); err != nil {
				return b, err
			}
			times, list = fields[0], fields[1]
		}
		b.repeats = true
		if err := (tree.Decoder{}).Decode(times, &b.times); err != nil {
			return b, err
		}
		if b.times < 1 || b.times > maxSteps {
			return b, n.Errorf("repeat is %d; the limit is 1 to %d", b.times, maxSteps)
		}
	}
	if b.times == 0 || list.Empty() || list.Kind != tree.List || len(list.Children) == 0 {
		return b, n.Errorf(`write "together:" and a list of steps, or "repeat: N" and "steps:" with a list`)
	}
	if b.steps = list.Children; b.together && len(b.steps) > maxBranches {
		return b, n.Errorf("%d steps together; the limit is %d", len(b.steps), maxBranches)
	}
	return b, nil
}

// step compiles a step; round is what {i} stands for, or 0 outside a repeat.
func (c *compiler) step(n *tree.Node, round int) (action, error) {
	if text, ok := line(n); ok {
		if err := c.checkFolded(n, round); err != nil {
			return nil, err
		}
		text, c.at = inRound(text, round), n.Pos
		act, err := c.repeatedLine(n, text)
		return func(ctx context.Context, s *Stage, client int) error {
			s.current.Store(&text)
			s.taken.Add(1)
			return n.Wrap(act(ctx, s, client))
		}, n.Wrap(err)
	}
	b, err := parseBlock(n)
	if err != nil {
		return nil, err
	}
	var actions []action
	start, longest := c.time, c.time
	for i := range b.times {
		if b.repeats {
			round = i + 1
		}
		for _, step := range b.steps {
			if b.together {
				c.time = start
			}
			act, err := c.step(step, round)
			if err != nil {
				return nil, err
			}
			actions, longest = append(actions, act), max(longest, c.time)
		}
	}
	if c.time = longest; b.together {
		return atOnce(actions), nil
	}
	return inOrder(actions), nil
}

// repeatedLine is line, but compiles a batch that a repeat leaves unchanged only
// twice, as it may have thousands of keys. The second time, the plan has seen a
// whole round.
func (c *compiler) repeatedLine(n *tree.Node, text string) (action, error) {
	if verb, _, _ := strings.Cut(text, " "); !strings.EqualFold(verb, string(history.Batch)) || text != n.Text {
		return c.line(text)
	}
	act, seen := c.batches[n]
	if act != nil {
		c.steps++
		return act, nil
	}
	act, err := c.line(text)
	if c.batches[n] = nil; seen {
		c.batches[n] = act
	}
	return act, err
}

func inRound(text string, round int) string {
	if round == 0 {
		return text
	}
	return strings.ReplaceAll(text, "{i}", strconv.Itoa(round))
}

func inOrder(actions []action) action {
	return func(ctx context.Context, s *Stage, client int) error {
		for _, act := range actions {
			if err := act(ctx, s, client); err != nil || ctx.Err() != nil {
				return err
			}
		}
		return nil
	}
}

func atOnce(actions []action) action {
	return func(ctx context.Context, s *Stage, _ int) error {
		branches, ctx := errgroup.WithContext(ctx)
		gate := make(chan struct{})
		for _, act := range actions {
			client := s.client.NewID()
			branches.Go(func() error {
				<-gate
				return act(ctx, s, client)
			})
		}
		close(gate)
		return branches.Wait()
	}
}
