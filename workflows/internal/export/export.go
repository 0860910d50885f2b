// Package export turns a run into a bug report that the system's maintainers can use without
// stalemate. It writes a trial down as a cluster.Transcript, asks the checks what the offending
// read should have returned, and has the system's cluster.Exporter make a program of that.
package export

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/internal/ownfile"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

// Describe exports a failure, or with no finding a trial that held. If it cannot, the result says why.
func Describe(ctx context.Context, judge rundir.Judge, f cases.Failure, stacks string) reports.Upstream {
	j := f.Job
	u := reports.Upstream{Platform: platform(), Needs: grammar.New(j.Verbs(), j.Space(), nil).Shape(f.Draft)}
	if f.Finding.Kind != "" {
		u.Affected, u.Stacks = []string{j.Tested()}, stacks
	}
	program, err := programOf(ctx, judge, f, u)
	if err != nil {
		u.NotExported = err.Error()
	}
	u.Extension, u.Language, u.Source = program.Extension, program.Language, program.Text
	return u
}

func programOf(ctx context.Context, judge rundir.Judge, f cases.Failure, u reports.Upstream) (cluster.Program, error) {
	if err := obstacle(f.Job, f.Draft); err != nil {
		return cluster.Program{}, err
	}
	steps, err := takenSteps(f)
	if err != nil {
		return cluster.Program{}, err
	}
	o := oracle{judge: judge, history: f.History, steps: steps}
	title := reports.BugReport{System: f.Job.System.Name(), Case: reports.Case{Finding: f.Finding, Upstream: u}}.Title()
	t := cluster.Transcript{Heading: []string{title, "Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot get that far."}}
	t.Fails, t.Crashes = f.Finding.Kind != "", f.Finding.Kind == cases.Crash
	if !t.Fails {
		t.Heading[1] = "Exits 0 if its reads are right, 1 if one is wrong, and 2 if it cannot get that far."
		t.Steps, err = o.testReads(ctx)
	} else {
		t.Steps, err = o.testFailure(ctx, f)
	}
	if err != nil {
		return cluster.Program{}, err
	}
	t.Heading = append(t.Heading, "Made by stalemate "+buildinfo.Version()+".")
	return f.Job.Plan.(cluster.Exporter).Export(t)
}

// obstacle returns why a draft cannot be exported, as far as that shows before it runs.
func obstacle(j *testbed.Job, d scenario.Draft) error {
	if _, ok := j.Plan.(cluster.Exporter); !ok {
		return fmt.Errorf("the system %s has no exporter", j.System.Name())
	}
	if d.Concurrent() {
		return errors.New("its steps overlap, and a program takes one at a time")
	}
	if slices.ContainsFunc(d.Lines(), func(s scenario.Step) bool { return s.Verb == "chaos" }) {
		return errors.New("its faults are random, and a program takes fixed steps")
	}
	return nil
}

func platform() string {
	var name unix.Utsname
	_ = unix.Uname(&name) // it fails only for a bad pointer
	return fmt.Sprintf("%s %s on %s", unix.ByteSliceToString(name.Sysname[:]), unix.ByteSliceToString(name.Release[:]), runtime.GOARCH)
}

// Beside writes a report's program and Markdown beside its scenario, and names them in the report.
func Beside(r *reports.BugReport) error {
	stem := strings.TrimSuffix(r.File, filepath.Ext(r.File))
	write := func(extension, text string) (string, error) {
		file := ownfile.Pick(stem + extension)
		return file, os.WriteFile(file, ownfile.Seal(file, []byte(text)), 0o666)
	}
	var markdown strings.Builder
	err := r.WriteMarkdown(&markdown)
	if u := &r.Upstream; err == nil && u.Source != "" {
		u.Program, err = write(u.Extension, u.Source)
	}
	if err == nil {
		r.Upstream.Markdown, err = write(".md", markdown.String())
	}
	return err
}
