package explore

import (
	"context"
	"strconv"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/corpus"
	"github.com/stalemate-dev/stalemate/workflows/internal/generate"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
)

// These are the shares of runs that several cases have, where they can. Guests try more ways to use keys, and runs of one case
// more options and faults, which some bugs need. A comparison has half the runs to begin with, so it shares fewer.
const sharedRuns, sharedRunsOfTwoSides = 0.7, 0.4

// Source gives a search its cases in place of the generator. After Start it must
// be safe for concurrent use.
type Source interface {
	// Start is called once before the first case, with a runner that it may use.
	Start(ctx context.Context, runner *cases.Runner) error
	// Equip is then called with each runner.
	Equip(runner *cases.Runner)
	// Block returns which block of cases a search takes after it has taken some. Both count from 0.
	Block(taken int64) int64
	// Case returns case n, counted from 1, or false after the last. Its draft may have the next cases too, up to room in all.
	Case(n int64, room int) (scenario.Draft, bool)
	// Shortcut returns a trial that stands for a run of case n, if the source can get one more cheaply.
	Shortcut(ctx context.Context, runner *cases.Runner, n int64, d scenario.Draft) (cases.Trial, bool)
	// Sift is shown each case's trial, and returns the findings that count.
	Sift(n int64, t cases.Trial) []checker.Finding
	// Describe adds to the report, and returns the first words of the command that repeats the search.
	Describe(*reports.Exploration) (command []string)
}

// Cases runs a source's cases for a prepared job, and shrinks and groups every one that fails.
func Cases(ctx context.Context, r *suite.Runner, j *suite.Job, search Search, source Source) reports.Exploration {
	e := newExploration(r, j, search, r.SeedFor(j.Scenario))
	e.source, e.exhaustive = source, true
	e.useSpace(j.Space())
	return e.run(ctx)
}

// generated is the Source of "stalemate explore".
type generated struct {
	*exploration
	generator *generate.Generator
	// corpus is nil unless the code is measured.
	corpus *corpus.Corpus
}

func (g *generated) Start(context.Context, *cases.Runner) error {
	g.verbs = newVerbCounts(g.generator.Verbs())
	room := int64(g.generator.MostCases())
	if g.Cases > 0 { // each part of a small search must get a block
		room = min(room, g.Cases/int64(max(1, g.runner.Part.Of)))
	}
	g.block = max(g.block, room)
	if g.space.Waves { // a variation of one case would have a schedule that no other has
		g.waves = &waveSource{generated: g, reached: map[int]int{}}
		return nil
	}
	if g.runner.Coverage == nil {
		return nil
	}
	folder, err := corpus.Open(g.Corpus)
	g.corpus = corpus.New(g.generator, g.seed, folder)
	return err
}

func (g *generated) Equip(r *cases.Runner) {
	r.SharesData, r.KeepProcesses = true, true
	if g.space.Waves {
		r.RunInWaves()
	}
}

// Block has the parts of a search take turns, so that together they run the cases that one would.
func (g *generated) Block(taken int64) int64 {
	part := g.runner.Part
	return taken*int64(max(1, part.Of)) + int64(max(1, part.Index)-1)
}

// Case begins with cases that have the verbs not yet taken, so that even a short search tries them all.
func (g *generated) Case(n int64, room int) (scenario.Draft, bool) {
	if verb := g.verbs.nextToSeek(); verb != "" {
		if d, recipe, found := g.generator.CaseWith(g.seed, n, verb); found {
			g.corpus.Expect(n, recipe)
			return d, true
		}
		g.verbs.giveUp(verb)
	}
	steering := generate.Steering{Avoid: g.triage.Triggers(), Shared: sharedRuns, Room: room}
	if g.job.Other != nil {
		steering.Shared = sharedRunsOfTwoSides
	}
	if g.corpus != nil {
		return g.corpus.Case(n, steering), true
	}
	return g.generator.Case(g.seed, n, steering), true
}

func (*generated) Shortcut(context.Context, *cases.Runner, int64, scenario.Draft) (cases.Trial, bool) {
	return cases.Trial{}, false
}

func (g *generated) Sift(n int64, t cases.Trial) []checker.Finding {
	if err := g.corpus.Note(n, t.Reach, len(t.Result.Findings) > 0); err != nil {
		g.warn("no more cases go in --corpus: " + err.Error())
	}
	return t.Result.Findings
}

func (g *generated) Describe(x *reports.Exploration) []string {
	return []string{"explore", g.job.Scenario.SystemField(), "--cases", strconv.FormatInt(max(1, x.Cases+x.Skipped), 10)}
}
