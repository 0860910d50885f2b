// Package script checks a scenario's steps against a plan, all before anything
// starts, and turns them into a Script, which a Stage runs on a cluster. Verbs
// is the table of all that a step can say.
package script

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/nemesis"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// The limits on a script. Time counts each repeat.
const (
	maxLoads = 64
	maxTime  = 24 * time.Hour
)

// action is one step, ready to run as a client with the given id.
type action func(ctx context.Context, s *Stage, client int) error

// Script is a scenario's steps.
type Script struct {
	run action
	// Steps counts them, and Time adds up their sleeps and schedules.
	Steps int
	Time  time.Duration
	// Size is what its workloads have on their schedules.
	Size history.Size
	// Needs says which file calls of each node its faults must see.
	Needs nemesis.Needs
	// Partitions says that a fault may drop packets.
	Partitions bool
	// Sliceable says that the script may take turns with others: it sleeps under load, on nodes that
	// can be frozen, with no faults. Measures says that it loads keys, warms up or runs a closed loop.
	Sliceable, Measures bool
	// Schedule lists the steps that act on the whole cluster, or wait. Scripts with the same one can run as a
	// Wave, unless it is Tangled: one of those steps runs beside another step, or is an audit.
	Schedule string
	Tangled  bool
	// LeavesTraces says that a fault may leave the nodes changed even once it is undone. FaultTime adds up the time-outs that its faults state.
	LeavesTraces bool
	FaultTime    time.Duration
}

// Compile checks a list of steps, and has the plan admit each.
func Compile(ctx context.Context, steps []scenario.Step, system cluster.System, plan cluster.Plan) (*Script, error) {
	c := newCompiler(system, plan)
	run, err := c.block(ctx, &scenario.Step{Block: steps}, 0)
	for i := 0; err == nil && i < len(c.loads); i++ {
		err = c.loads[i].at.Wrap(c.checkLength(c.loads[i]))
	}
	return &Script{
		run: run, Steps: c.steps, Time: c.time, Size: c.size, Needs: c.needs, Partitions: c.partitions,
		Sliceable: c.sleepsUnderLoad && !c.disturbed && c.layout.Freezable, Measures: c.measures,
		Schedule: strings.Join(c.schedule, "\n"), Tangled: c.tangled, LeavesTraces: c.leavesTraces, FaultTime: c.faultTime,
	}, err
}

// Incremental returns what compiles steps one at a time, each knowing the
// workloads and aliases of those before it.
func Incremental(system cluster.System, plan cluster.Plan) func(scenario.Step) (*Script, error) {
	c := newCompiler(system, plan)
	return func(line scenario.Step) (*Script, error) {
		loads, references := slices.Clone(c.loads), c.references
		c.time, c.rangeKeys = 0, 0
		run, err := c.lineForEachFamily(line)
		if err != nil { // a step that is rejected leaves no name behind
			c.loads, c.references = loads, references
		}
		return &Script{run: run, Steps: 1, Time: c.time}, err
	}
}

// step compiles a line or a block; round is what {i} stands for, or 0 outside a repeat.
func (c *compiler) step(ctx context.Context, s *scenario.Step, round int) (action, error) {
	if s.Block != nil {
		return c.block(ctx, s, round)
	}
	if err := cmp.Or(context.Cause(ctx), c.checkFolded(s, round)); err != nil {
		return nil, err
	}
	act, err := c.repeatedLine(s, round)
	return func(ctx context.Context, stage *Stage, client int) error {
		stage.current.Store(&position{step: s, round: round})
		stage.taken.Add(1)
		if stage.OnStep != nil {
			stage.OnStep(s.At)
		}
		return s.At.Wrap(act(ctx, stage, client))
	}, s.At.Wrap(err)
}

func (c *compiler) block(ctx context.Context, b *scenario.Step, round int) (action, error) {
	var actions []action
	start, longest := c.time, c.time
	if b.Together {
		c.together++
		defer func() { c.together-- }()
	}
	for i := range max(1, b.Times) {
		if b.Times > 0 {
			round = i + 1
		}
		for at := range b.Block {
			if b.Together {
				c.time = start
			}
			act, err := c.step(ctx, &b.Block[at], round)
			if err != nil {
				return nil, err
			}
			actions, longest = append(actions, act), max(longest, c.time)
		}
	}
	c.time = longest
	if b.Together {
		return atOnce(actions), nil
	}
	return inOrder(actions), nil
}

// repeatedLine is line, but compiles a batch that a repeat leaves unchanged only
// twice, as it may have thousands of keys. The second time, the plan has seen a
// whole round.
func (c *compiler) repeatedLine(s *scenario.Step, round int) (action, error) {
	act, seen := c.batches[s]
	if act != nil {
		c.steps++
		return act, nil
	}
	line := s.InRound(round)
	act, err := c.lineForEachFamily(line)
	if s.Verb == string(history.Batch) && slices.Equal(line.Args, s.Args) && slices.Equal(line.Params, s.Params) {
		c.batches[s] = nil
		if seen {
			c.batches[s] = act
		}
	}
	return act, err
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
