package script

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/tree"
	"github.com/stalemate-dev/stalemate/nemesis"
	"github.com/stalemate-dev/stalemate/workflows/internal/audit"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workloads"
)

// Stage is a running cluster that scripts act on.
type Stage struct {
	// OnStep, if set, is told of each line as it begins. It may be called concurrently.
	OnStep func(tree.Pos)
	// Calls, if set, keeps the scripted operations.
	Calls *Calls
	// Pass, if set, lets the other sides of a comparison have a turn. A sleep under load calls it after each slice.
	Pass func()

	cluster  cluster.Cluster
	client   *workloads.Client
	nemesis  *nemesis.Nemesis
	seed     int64
	auditing audit.Settings
	// lasting outlives the step that starts a workload.
	lasting context.Context

	// wave is nil unless the stage's script is one of several.
	wave *Wave

	// loads maps a workload's name to its runningLoad, and aliases an
	// as= name to its node's.
	loads   sync.Map
	aliases *sync.Map
	current atomic.Pointer[position]
	taken   atomic.Int64
	// silentSteps and silence are noteSilence's.
	silentSteps, silence atomic.Int64
}

// position is a step, and the round of its repeat.
type position struct {
	step  *scenario.Step
	round int
	// progress is how far a long step has got.
	progress string
}

// runningLoad is a workload that has been started.
type runningLoad struct {
	stop     func()
	periodic bool
}

// NewStage readies a cluster for scripts. Workloads run until ctx ends, or Close.
func NewStage(ctx context.Context, c cluster.Cluster, recorder *history.Recorder, timeout time.Duration, auditing audit.Settings) *Stage {
	faults := nemesis.New(c, recorder)
	faults.Seed, faults.Layout = uint64(auditing.Seed), auditing.Layout
	return newStage(ctx, c, faults, recorder, timeout, auditing)
}

func newStage(ctx context.Context, c cluster.Cluster, faults *nemesis.Nemesis, recorder *history.Recorder, timeout time.Duration, auditing audit.Settings) *Stage {
	return &Stage{
		cluster: c, nemesis: faults, seed: auditing.Seed, auditing: auditing, lasting: ctx, aliases: new(sync.Map),
		client: &workloads.Client{Cluster: c, Recorder: recorder, Timeout: timeout, Watch: faults.Watch, OnFault: faults.OnFault},
	}
}

// Run takes the steps. It stops at a fault that does not land, since the steps
// after one would be judged by what it should have done.
func (s *Stage) Run(ctx context.Context, script *Script) error {
	if driven, ok := s.cluster.(cluster.Driven); ok {
		var stop context.CancelCauseFunc
		ctx, stop = context.WithCancelCause(ctx)
		defer stop(nil)
		defer context.AfterFunc(driven.Trusted(), func() { stop(context.Cause(driven.Trusted())) })()
	}
	err := script.run(ctx, s, 0)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Position returns how many steps have begun, and the text of the latest.
func (s *Stage) Position() (taken int, text string) {
	if current := s.current.Load(); current != nil {
		text = current.step.InRound(current.round).String()
		if current.progress != "" {
			text = "(" + current.progress + ") " + text
		}
	}
	return int(s.taken.Load()), text
}

// Nemesis returns what injects the stage's faults, whose fields may be set before the first step.
func (s *Stage) Nemesis() *nemesis.Nemesis { return s.nemesis }

// Heal undoes every fault that can be undone, as the step does.
func (s *Stage) Heal(ctx context.Context) error { return s.nemesis.Heal(ctx) }

// Close stops the workloads that are still running. Periodic ones, such as
// catch-ups, go last: a reader that outlasted them would wait for a write in vain.
func (s *Stage) Close() {
	for _, periodic := range []bool{false, true} {
		var stopping sync.WaitGroup
		for name, load := range s.loads.Range {
			if load.(runningLoad).periodic == periodic {
				stopping.Go(func() { s.stop(name.(string)) })
			}
		}
		stopping.Wait()
	}
	s.client.Unfollow()
}

// Finish is Close, and then ends the faults that are proven only by their end.
func (s *Stage) Finish(ctx context.Context) error {
	s.Close()
	return s.nemesis.Settle(context.WithoutCancel(ctx))
}

func (s *Stage) stop(name string) {
	if load, ok := s.loads.LoadAndDelete(name); ok {
		load.(runningLoad).stop()
	}
}

// seedFor gives each workload and schedule, by its place among them, a stream
// of its own.
func (s *Stage) seedFor(place int) uint64 {
	sum := fnv.New64a()
	fmt.Fprintln(sum, s.seed, place)
	return sum.Sum64()
}

// resolve returns the members of the cluster that a reference stands for now.
func (s *Stage) resolve(ctx context.Context, r reference) ([]string, error) {
	all, err := s.resolveAll(ctx, r)
	members := slices.DeleteFunc(slices.Clone(all), func(node string) bool { return !cluster.IsMember(s.cluster, node) })
	if len(members) == 0 && len(all) > 0 {
		return nil, fmt.Errorf("%s is not a member of the cluster at this step", r.name)
	}
	return members, err
}

// resolveAll is resolve, with the nodes that have left or have yet to join.
func (s *Stage) resolveAll(ctx context.Context, r reference) ([]string, error) {
	nodes := r.nodes
	for _, part := range r.parts {
		picked, err := s.resolveAll(ctx, part)
		if err != nil {
			return nil, err
		}
		nodes = slices.Compact(slices.Sorted(slices.Values(append(nodes, picked...))))
	}
	if r.alias != "" {
		picked, ok := s.aliases.Load(r.alias)
		if !ok {
			return nil, errors.New("the step that names " + r.alias + " has not run yet")
		}
		nodes = []string{picked.(string)}
	} else if r.selector != "" {
		picked, err := s.cluster.(cluster.Selector).Select(ctx, r.selector)
		if err != nil {
			return nil, fmt.Errorf("finding %s: %w", r.selector, err)
		}
		nodes = []string{picked}
	}
	if r.as != "" {
		s.aliases.Store(r.as, nodes[0])
	}
	return nodes, nil
}
