package testbed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/workflows/internal/audit"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
)

// Job is one scenario on one release or build. Configure and Prepare ready it
// for one run.
type Job struct {
	Scenario *scenario.Scenario
	Want     cluster.Want

	System   cluster.System
	Plan     cluster.Plan
	Script   *script.Script
	Software cluster.Software
	prepared bool
}

// Configure checks the scenario against its system. It fetches nothing.
func (j *Job) Configure(ctx context.Context, systems []cluster.System) (err error) {
	j.prepared = false
	if j.System, j.Plan, err = j.Scenario.Configure(systems); err == nil {
		j.Plan, err = j.Want.Adapt(j.System, j.Plan)
	}
	if err == nil {
		j.Script, err = script.Compile(ctx, j.Scenario.Steps, j.System, j.Plan)
	}
	return err
}

// Prepare fetches and inspects the software.
func (j *Job) Prepare(ctx context.Context) (err error) {
	if err = j.Script.Needs.Met(ctx, j.Want); err == nil {
		j.Software, err = j.Plan.Prepare(ctx, j.Want)
	}
	j.prepared = err == nil
	if input, ok := errors.AsType[*cluster.InputError](err); err != nil && (!ok || input.Setting == nil) {
		return fmt.Errorf("%s: %w", j.Scenario.Source.Name, err)
	}
	return j.Scenario.Locate(err)
}

// Verbs returns all that the job's steps may say.
func (j *Job) Verbs() script.Verbs { return script.NewVerbs(j.System.Verbs(), j.Plan.Layout()) }

// Space returns what the system declares for exploring, which may be nothing.
func (j *Job) Space() cluster.Space {
	if explorable, ok := j.Plan.(cluster.Explorable); ok {
		return explorable.Space(j.Want)
	}
	return cluster.Space{}
}

// Reuses reports whether any later job may have this one's nodes.
func (j *Job) Reuses() bool {
	_, reuses := j.Plan.(cluster.Reuser)
	layout := j.Plan.Layout()
	return reuses && !layout.InheritsData && !layout.Exclusive
}

// HasCheapClusters reports whether a further cluster costs little: its nodes are kept from case to case, and the system does not limit their number.
func (j *Job) HasCheapClusters() bool { return j.Reuses() && j.Space().Jobs == 0 }

// Timeout is how long an operation may take.
func (j *Job) Timeout() time.Duration { return cmp.Or(j.Scenario.Timeout, j.Plan.Layout().Timeout) }

// Tested names the release, or else the build.
func (j *Job) Tested() string { return cmp.Or(j.Software.Release, j.Software.Build) }

// Header describes a run of the job.
func (j *Job) Header(seed int64) history.Header {
	s := j.Scenario
	return history.Header{
		Format: history.AuditedFormat, Stalemate: buildinfo.Version(), Scenario: s.Name, About: s.About, System: s.System,
		Release: j.Software.Release, Build: j.Software.Build, Runtime: j.Want.Runtime, Seed: seed, Started: time.Now().UTC(),
		Checks: j.checks(), Promised: s.ChecksNode == nil, NoAudit: !s.Audited(),
		Nodes: j.Software.Nodes, Reach: j.Plan.Layout().Reach, Caveat: j.Software.Caveat,
	}
}

// checks returns the scenario's, or the system's own promise if it has no "checks:".
func (j *Job) checks() []string {
	if j.Scenario.ChecksNode != nil {
		return j.Scenario.Checks
	}
	if promise := j.Plan.Layout().Promise; promise != nil {
		return promise
	}
	return []string{"staleness=catch-up"}
}

// auditSettings takes the time-out of the run's operations. A scenario's own may be short so as
// to get past a fault, and the audit has none to get past.
func (j *Job) auditSettings(timeout time.Duration, seed int64) audit.Settings {
	layout := j.Plan.Layout()
	if j.Software.Nodes != nil { // a release may do without some of the layout's nodes
		layout.Nodes = j.Software.Nodes
	}
	if j.Scenario.Timeout != 0 {
		timeout = max(timeout, layout.Timeout)
	}
	checks, _ := checker.ParseChecks(j.checks()) // the scenario's parser has accepted them
	return audit.Settings{Verbs: j.System.Verbs(), Layout: layout, Timeout: timeout, Lag: checks.Lag(), Seed: seed}
}

// Unsupported reports whether an error says that the release or runtime cannot run a job.
func Unsupported(err error) bool {
	_, ok := errors.AsType[*cluster.UnsupportedError](err)
	return ok
}

// Mistake reports whether an error is the user's.
func Mistake(err error) bool {
	_, ok := errors.AsType[*cluster.InputError](err)
	return ok
}

// RequiredFiles returns what another machine needs in order to run a prepared job.
func (j *Job) RequiredFiles() cluster.RequiredFiles {
	own := cluster.RequiredFiles{Files: j.Scenario.Files()}
	if portable, ok := j.Plan.(cluster.Portable); ok && j.prepared {
		return own.With(portable.RequiredFiles())
	}
	return own
}
